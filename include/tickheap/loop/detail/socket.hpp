#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "tickheap/loop/time.hpp"
#include "tickheap/loop/tls_context.hpp"
#include "tickheap/loop/unique_fd.hpp"

namespace tickheap::detail {

class TlsSession;

/// The outcome of a read or a write. Bytes may have moved whatever the status.
struct Transfer {
  enum Status : std::uint8_t { ok, end_of_input, broken, tls_failed, file_failed };

  std::size_t bytes = 0;
  Status status = ok;
};

/// A connected, non-blocking TCP socket, with or without TLS. It remembers what edge-triggered
/// epoll has said, so it makes no call that is bound to fail. It never raises SIGPIPE.
class Socket {
 public:
  Socket(UniqueFd fd, const TlsContext* tls, bool sigpipe_is_ignored);
  ~Socket();

  int fd() const noexcept { return fd_.get(); }
  bool encrypted() const noexcept { return tls_ != nullptr; }

  bool handshaking() const noexcept;

  void note_events(std::uint32_t events) noexcept;
  void assume_readable() noexcept { readable_ = true; }
  bool readable() const noexcept;
  bool writable() const noexcept;
  /// Whether the peer has finished sending, even if some of that is still unread.
  bool peer_finished() const noexcept { return peer_finished_; }

  Transfer receive(std::span<char> buffer);
  /// `more` says that another write follows at once, and can share a packet.
  Transfer send(std::string_view bytes, bool more);
  Transfer send_file(int file, std::uint64_t offset, std::size_t length);

  /// Whether TLS holds bytes that the kernel has not taken yet. `flush` offers them again.
  bool holds_output() const noexcept;
  Transfer flush();

  /// Says that `shut_down` follows the last write at once, so that they can share a packet.
  void expect_shut_down() noexcept { ending_ = true; }
  /// Tells the peer that nothing more will come. False means: call again when writable.
  bool shut_down();
  /// With `reset`, the kernel drops what it has not delivered.
  void close(bool reset) noexcept;

  /// Bytes given to the kernel since `take_sent` was last called.
  std::uint64_t sent() const noexcept { return sent_; }
  std::uint64_t take_sent() noexcept { return std::exchange(sent_, 0); }
  /// Bytes in the kernel that the peer has not acknowledged.
  std::uint64_t unacknowledged() const noexcept;

  /// How long ago the kernel last sent and received data, to a few milliseconds.
  struct Silence {
    Duration sending;
    Duration receiving;
  };
  Silence silence() const noexcept;

 private:
  friend class TlsSession;

  Transfer receive_plain(std::span<char> buffer) noexcept;
  Transfer send_plain(std::string_view bytes, bool more) noexcept;
  Transfer count_sent(long result) noexcept;

  std::uint64_t sent_ = 0;
  std::unique_ptr<TlsSession> tls_;
  UniqueFd fd_;
  bool sigpipe_is_ignored_ : 1;
  bool readable_ : 1 = false;
  bool writable_ : 1 = true;
  bool peer_finished_ : 1 = false;
  bool saw_urgent_ : 1 = false;
  bool ending_ : 1 = false;
};

}  // namespace tickheap::detail
