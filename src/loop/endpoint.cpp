#include "tickheap/loop/endpoint.hpp"

#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <limits>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace tickheap {
namespace {

[[noreturn]] void refuse(std::string_view text, const std::string& cause) {
  throw std::invalid_argument("bad address '" + std::string(text) + "': " + cause);
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

const char* advice_for(int error) {
  switch (error) {
    case EADDRINUSE: return "; stop the program that uses it, or choose another port";
    case EACCES: return "; ports below 1024 need privileges";
    case EADDRNOTAVAIL: return "; use an address of this machine";
    default: return "";
  }
}

}  // namespace

Endpoint Endpoint::parse(std::string_view text) {
  text = trim(text);
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.back() == ']' || text.find('/') != text.npos) {
    refuse(text, "write HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080");
  }
  const std::string port(text.substr(colon + 1));
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), number);
  if (error != std::errc() || end != port.data() + port.size()) {
    refuse(text, "the port must be a number from 0 to 65535");
  }

  std::string host(text.substr(0, colon));
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.contains(':')) {
    refuse(text, "put an IPv6 address in brackets, as in [::1]:8080");
  }

  addrinfo hints{};
  hints.ai_flags = AI_PASSIVE | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const int failure =
      ::getaddrinfo(host.empty() ? nullptr : host.c_str(), port.c_str(), &hints, &found);
  if (failure != 0) refuse(text, ::gai_strerror(failure));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);

  const addrinfo* chosen = found;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = found;
  Endpoint endpoint;
  endpoint.size_ = chosen->ai_addrlen;
  std::memcpy(&endpoint.address_, chosen->ai_addr, chosen->ai_addrlen);
  return endpoint;
}

Endpoint Endpoint::query(int (*call)(int, sockaddr*, socklen_t*), int socket) noexcept {
  Endpoint endpoint;
  endpoint.size_ = sizeof endpoint.address_;
  if (call(socket, reinterpret_cast<sockaddr*>(&endpoint.address_), &endpoint.size_) < 0) return {};
  return endpoint;
}

Endpoint Endpoint::local_of(int socket) noexcept { return query(::getsockname, socket); }
Endpoint Endpoint::peer_of(int socket) noexcept { return query(::getpeername, socket); }

std::string Endpoint::host() const {
  std::array<char, 64> text{};
  ::getnameinfo(address(), size_, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

std::uint16_t Endpoint::port() const noexcept {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  sockaddr_in prefix{};
  std::memcpy(&prefix, &address_, sizeof prefix);
  return ntohs(prefix.sin_port);
}

std::string Endpoint::to_string() const {
  const bool bracketed = address_.ss_family == AF_INET6;
  return (bracketed ? "[" + host() + "]" : host()) + ":" + std::to_string(port());
}

UniqueFd listen_on(const Endpoint& endpoint) {
  const int family = endpoint.address()->sa_family;
  UniqueFd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  // IPv6 only, so that 0.0.0.0 and [::] can be given together whatever the system's default.
  const bool listening =
      socket && ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
      (family != AF_INET6 ||
       ::setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on) == 0) &&
      ::bind(socket.get(), endpoint.address(), endpoint.size()) == 0 &&
      ::listen(socket.get(), std::numeric_limits<int>::max()) == 0;
  if (listening) return socket;
  const int error = errno;
  throw std::runtime_error("cannot listen on " + endpoint.to_string() + ": " +
                           std::generic_category().message(error) + advice_for(error));
}

}  // namespace tickheap
