#include "tickheap/loop/detail/socket.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "loop/tls_session.hpp"

namespace tickheap::detail {
namespace {

/// `sendfile` has no MSG_NOSIGNAL. So SIGPIPE is blocked around it, and taken back if it was
/// raised, which a call that moved some of the bytes can also do.
long sendfile_without_sigpipe(int socket, int file, off_t offset, std::size_t length) noexcept {
  sigset_t sigpipe;
  sigset_t before;
  sigemptyset(&sigpipe);
  sigaddset(&sigpipe, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
  const long result = ::sendfile(socket, file, &offset, length);
  if (sigismember(&before, SIGPIPE) == 1) return result;
  const int error = errno;
  if (result < 0 ? error != EAGAIN : std::cmp_less(result, length)) {
    const timespec no_wait{};
    ::sigtimedwait(&sigpipe, nullptr, &no_wait);
  }
  ::pthread_sigmask(SIG_UNBLOCK, &sigpipe, nullptr);
  errno = error;
  return result;
}

}  // namespace

Socket::Socket(UniqueFd fd, const TlsContext* tls, bool sigpipe_is_ignored)
    : fd_(std::move(fd)), sigpipe_is_ignored_(sigpipe_is_ignored) {
  if (tls != nullptr) tls_ = std::make_unique<TlsSession>(*this, *tls);
}

Socket::~Socket() = default;

void Socket::note_events(std::uint32_t events) noexcept {
  if ((events & (EPOLLIN | EPOLLHUP)) != 0) readable_ = true;
  if ((events & (EPOLLOUT | EPOLLHUP)) != 0) writable_ = true;
  if ((events & EPOLLRDHUP) != 0) peer_finished_ = true;
  if ((events & EPOLLPRI) != 0) saw_urgent_ = true;
}

bool Socket::handshaking() const noexcept { return tls_ && !tls_->established(); }

bool Socket::readable() const noexcept {
  // A peer that makes TLS answer without reading the answers is not read until it does.
  return tls_ ? (readable_ || tls_->holds_input()) && !tls_->is_clogged() : readable_;
}

bool Socket::writable() const noexcept { return writable_ && (!handshaking() || holds_output()); }

Transfer Socket::receive(std::span<char> buffer) {
  return tls_ ? tls_->receive(buffer) : receive_plain(buffer);
}

Transfer Socket::send(std::string_view bytes, bool more) {
  return tls_ ? tls_->send(bytes, more) : send_plain(bytes, more);
}

Transfer Socket::send_file(int file, std::uint64_t offset, std::size_t length) {
  if (tls_) return tls_->send_file(file, offset, length);
  auto from = static_cast<off_t>(offset);
  const long result = sigpipe_is_ignored_ ? ::sendfile(fd(), file, &from, length)
                                          : sendfile_without_sigpipe(fd(), file, from, length);
  const bool file_failed = result == 0 || (result < 0 && (errno == EIO || errno == EINVAL));
  return file_failed ? Transfer{0, Transfer::file_failed} : count_sent(result);
}

bool Socket::holds_output() const noexcept { return tls_ && tls_->holds_output(); }
Transfer Socket::flush() { return tls_ ? tls_->flush() : Transfer{}; }

// A short read has emptied the socket, unless the end of input or an urgent mark is what stopped
// it.
Transfer Socket::receive_plain(std::span<char> buffer) noexcept {
  if (!readable_) return {};
  const long result = ::recv(fd(), buffer.data(), buffer.size(), 0);
  if (result == 0) return {0, Transfer::end_of_input};
  if (result < 0) {
    if (errno == EAGAIN) readable_ = false;
    return {0, errno == EAGAIN || errno == EINTR ? Transfer::ok : Transfer::broken};
  }
  const auto bytes = static_cast<std::size_t>(result);
  if (bytes < buffer.size() && !peer_finished_ && !saw_urgent_) readable_ = false;
  return {bytes};
}

Transfer Socket::send_plain(std::string_view bytes, bool more) noexcept {
  if (!writable_) return {};
  more = more || (ending_ && !handshaking());
  return count_sent(::send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL | (more ? MSG_MORE : 0)));
}

Transfer Socket::count_sent(long result) noexcept {
  if (result < 0) {
    if (errno == EAGAIN) writable_ = false;
    return {0, errno == EAGAIN || errno == EINTR ? Transfer::ok : Transfer::broken};
  }
  sent_ += static_cast<std::uint64_t>(result);
  return {static_cast<std::size_t>(result)};
}

bool Socket::shut_down() {
  if (tls_ && tls_->say_goodbye().status == Transfer::ok && holds_output()) return false;
  ::shutdown(fd(), SHUT_WR);
  return true;
}

void Socket::close(bool reset) noexcept {
  if (reset) {
    const linger at_once{1, 0};
    ::setsockopt(fd(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  } else if (tls_) {
    tls_->say_goodbye();
  }
  fd_.reset();
  readable_ = writable_ = false;
}

std::uint64_t Socket::unacknowledged() const noexcept {
  int bytes = 0;
  ::ioctl(fd(), SIOCOUTQ, &bytes);
  return static_cast<std::uint64_t>(bytes);
}

Socket::Silence Socket::silence() const noexcept {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(fd(), IPPROTO_TCP, TCP_INFO, &info, &size);
  return {std::chrono::milliseconds(info.tcpi_last_data_sent),
          std::chrono::milliseconds(info.tcpi_last_data_recv)};
}

}  // namespace tickheap::detail
