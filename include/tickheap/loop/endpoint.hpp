#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "tickheap/loop/unique_fd.hpp"

namespace tickheap {

/// An IPv4 or IPv6 address, with a port.
class Endpoint {
 public:
  Endpoint() = default;

  /// Reads `HOST:PORT`, `[IPV6]:PORT`, or `:PORT` for every IPv4 address. A name is resolved, which
  /// can block, and IPv4 is preferred. Throws `std::invalid_argument` with the cause.
  static Endpoint parse(std::string_view text);

  /// The two ends of a socket. Empty if it has none.
  static Endpoint local_of(int socket) noexcept;
  static Endpoint peer_of(int socket) noexcept;

  std::string host() const;
  std::uint16_t port() const noexcept;
  /// In the form that `parse` reads.
  std::string to_string() const;

  const sockaddr* address() const noexcept { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t size() const noexcept { return size_; }

 private:
  static Endpoint query(int (*call)(int, sockaddr*, socklen_t*), int socket) noexcept;

  sockaddr_storage address_{};
  socklen_t size_ = 0;
};

/// A listening TCP socket. Port 0 picks a free port. Throws `std::runtime_error` with the cause and
/// the fix.
UniqueFd listen_on(const Endpoint& endpoint);

}  // namespace tickheap
