#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <openssl/bio.h>

#include "tickheap/loop/detail/socket.hpp"

namespace tickheap::detail {

/// The server's side of TLS on one socket. OpenSSL writes into a buffer of ours, and so is never
/// blocked on writing: reads only ever wait for input, and writes for room.
class TlsSession {
 public:
  TlsSession(Socket& socket, const TlsContext& context);

  bool established() const noexcept { return established_; }
  bool holds_input() const noexcept { return holds_input_; }
  bool holds_output() const noexcept { return !output_.empty(); }
  bool is_clogged() const noexcept { return output_.size() > 2 * batch; }

  /// Also drives the handshake.
  Transfer receive(std::span<char> buffer);
  Transfer send(std::string_view bytes, bool more);
  Transfer send_file(int file, std::uint64_t offset, std::size_t length);
  Transfer flush() noexcept;

  /// Sends close_notify, once.
  Transfer say_goodbye() noexcept;

 private:
  static constexpr std::size_t batch = std::size_t{64} << 10;  // encrypted at a time

  static const BIO_METHOD* bio_method();
  static int bio_read(BIO* bio, char* buffer, std::size_t size, std::size_t* done);
  static int bio_write(BIO* bio, const char* bytes, std::size_t size, std::size_t* done);

  Socket& socket_;
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  std::string output_;
  std::size_t read_this_call_ =
      0;  // bounded, since a peer can send endless records that hold no data
  Transfer::Status input_status_ = Transfer::ok;
  bool established_ = false;
  bool holds_input_ = false;
  bool may_say_goodbye_ = true;
};

}  // namespace tickheap::detail
