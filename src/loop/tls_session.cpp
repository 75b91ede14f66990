#include "loop/tls_session.hpp"

#include <array>
#include <cerrno>
#include <new>

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace tickheap::detail {

const BIO_METHOD* TlsSession::bio_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "tickheap socket");
    if (made == nullptr) throw std::bad_alloc();
    BIO_meth_set_read_ex(made, bio_read);
    BIO_meth_set_write_ex(made, bio_write);
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) -> long {
      return command == BIO_CTRL_FLUSH ? 1 : 0;
    });
    return made;
  }();
  return method;
}

int TlsSession::bio_read(BIO* bio, char* buffer, std::size_t size, std::size_t* done) {
  auto& self = *static_cast<TlsSession*>(BIO_get_data(bio));
  const Transfer read =
      self.read_this_call_ < 4 * batch ? self.socket_.receive_plain({buffer, size}) : Transfer{};
  self.read_this_call_ += read.bytes;
  self.input_status_ = read.status;
  *done = read.bytes;
  BIO_clear_retry_flags(bio);
  // The end of input is reported by `receive`, so that OpenSSL can still write after it.
  if (read.bytes == 0) BIO_set_retry_read(bio);
  return read.bytes > 0 ? 1 : 0;
}

int TlsSession::bio_write(BIO* bio, const char* bytes, std::size_t size, std::size_t* done) {
  try {
    static_cast<TlsSession*>(BIO_get_data(bio))->output_.append(bytes, size);
  } catch (const std::bad_alloc&) {
    return 0;
  }
  *done = size;
  return 1;
}

TlsSession::TlsSession(Socket& socket, const TlsContext& context)
    : socket_(socket), ssl_(SSL_new(context.current().get()), SSL_free) {
  BIO* bio = ssl_ ? BIO_new(bio_method()) : nullptr;
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl_.get(), bio, bio);
  SSL_set_accept_state(ssl_.get());
}

Transfer TlsSession::receive(std::span<char> buffer) {
  ERR_clear_error();
  read_this_call_ = 0;
  std::size_t filled = 0;
  std::size_t bytes = 0;
  int error = SSL_ERROR_NONE;
  while (filled < buffer.size()) {
    if (SSL_read_ex(ssl_.get(), buffer.data() + filled, buffer.size() - filled, &bytes) != 1) {
      error = SSL_get_error(ssl_.get(), 0);
      break;
    }
    filled += bytes;
    if (!socket_.readable_ && SSL_has_pending(ssl_.get()) == 0) break;
  }
  established_ = established_ || SSL_is_init_finished(ssl_.get()) == 1;
  holds_input_ = filled == buffer.size();
  if (error == SSL_ERROR_NONE) return {filled};
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN) {
    const auto status = error == SSL_ERROR_WANT_READ ? input_status_ : Transfer::end_of_input;
    // Like `recv`, report the bytes now and the end next time.
    holds_input_ = status != Transfer::ok;
    socket_.peer_finished_ = socket_.peer_finished_ || holds_input_;
    return {filled, filled > 0 ? Transfer::ok : status};
  }
  ERR_clear_error();
  may_say_goodbye_ = false;
  flush();  // the alert that says why
  return {0, Transfer::tls_failed};
}

Transfer TlsSession::send(std::string_view bytes, bool more) {
  if (output_.size() >= batch || !established_) return flush();
  std::size_t done = 0;
  bytes = bytes.substr(0, batch);
  output_.reserve(output_.size() + bytes.size() + bytes.size() / 256 + 64);
  if (SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &done) != 1) {
    ERR_clear_error();
    may_say_goodbye_ = false;
    return {0, Transfer::tls_failed};
  }
  return {done, more && output_.size() < batch ? Transfer::ok : flush().status};
}

Transfer TlsSession::send_file(int file, std::uint64_t offset, std::size_t length) {
  if (output_.size() >= batch || !established_) return flush();
  std::array<char, batch> buffer;  // NOLINT(*-member-init): filled by pread
  const long bytes =
      ::pread(file, buffer.data(), std::min(length, batch), static_cast<off_t>(offset));
  if (bytes < 0 && errno == EINTR) return {};
  if (bytes <= 0) return {0, Transfer::file_failed};
  return send({buffer.data(), static_cast<std::size_t>(bytes)}, false);
}

Transfer TlsSession::flush() noexcept {
  if (output_.empty()) return {};
  const Transfer sent = socket_.send_plain(output_, false);
  output_.erase(0, sent.bytes);
  if (output_.empty()) std::string().swap(output_);
  return {0, sent.status};
}

Transfer TlsSession::say_goodbye() noexcept {
  if (established_ && std::exchange(may_say_goodbye_, false)) {
    SSL_shutdown(ssl_.get());
    ERR_clear_error();
  }
  return flush();
}

}  // namespace tickheap::detail
