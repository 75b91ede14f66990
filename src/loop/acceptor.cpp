#include "loop/acceptor.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "loop/descriptor_table.hpp"
#include "loop/errors.hpp"

namespace tickheap::detail {
namespace {

constexpr std::size_t accepts_per_turn = 64;
constexpr std::chrono::milliseconds retry_delay{20};
constexpr std::chrono::seconds warning_interval{10};

/// What the descriptor limit leaves once the loops, and a share for files and the like, are set
/// aside.
std::size_t connections_allowed(std::size_t wanted, std::size_t loops) {
  const std::size_t descriptors = descriptor_limit();
  const std::size_t set_aside = 16 + 3 * loops + std::min<std::size_t>(descriptors / 16 + 4, 4096);
  const std::size_t allowed = descriptors > set_aside ? descriptors - set_aside : 1;
  return wanted == 0 ? allowed : std::min(wanted, allowed);
}

bool has_waiting_client(int listener) {
  pollfd request{listener, POLLIN, 0};
  return ::poll(&request, 1, 0) == 1;
}

/// Linux passes a new connection's own errors to `accept`; see accept(2).
bool concerns_one_client(int error) {
  constexpr std::array errors{EINTR,     ECONNABORTED, EPROTO,       ENETDOWN,   ENOPROTOOPT,
                              EHOSTDOWN, ENONET,       EHOSTUNREACH, EOPNOTSUPP, ENETUNREACH};
  return std::ranges::contains(errors, error);
}

bool is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

}  // namespace

Acceptor::Acceptor(const std::vector<EventLoop*>& loops, TcpServer::Factory factory,
                   TcpOptions options)
    : shared_{std::move(factory), std::move(options)},
      capacity_(connections_allowed(shared_.options.max_connections, loops.size())),
      retry_(loops.at(0)->timers()) {
  for (EventLoop* loop : loops) {
    shards_.push_back(std::make_unique<TcpShard>(*loop, shards_.size(), shared_));
  }
}

Endpoint Acceptor::listen(UniqueFd socket, std::shared_ptr<const TlsContext> tls) {
  const int fd = socket.get();
  int on = 0;
  socklen_t size = sizeof on;
  ::getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &on, &size);
  // Accepted sockets inherit TCP_NODELAY, which saves a call for each.
  if (on == 0 || ::setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0) {
    throw std::invalid_argument("descriptor " + std::to_string(fd) +
                                " is not a listening TCP socket");
  }
  // They inherit these too. A connection with no deadline, such as a quiet stream, is so closed
  // within two minutes of its peer vanishing.
  for (const auto [level, name, value] : {std::array{SOL_SOCKET, SO_KEEPALIVE, 1},
                                          {IPPROTO_TCP, TCP_KEEPIDLE, 60},
                                          {IPPROTO_TCP, TCP_KEEPINTVL, 15},
                                          {IPPROTO_TCP, TCP_KEEPCNT, 4}}) {
    checked(::setsockopt(fd, level, name, &value, sizeof value), "cannot turn on TCP keepalive");
  }
  checked(::fcntl(fd, F_SETFL, O_NONBLOCK), "cannot make the socket non-blocking");
  grow_descriptor_table(fd);
  Listener& listener = listeners_.emplace_back(Listener{std::move(socket), std::move(tls), {}});
  listener.watch = Watch(shard(0).loop(), fd, Interest::read, [this, &listener](Ready) {
    accept_waiting(listener, accepts_per_turn);
    if (stopping_) stop();
  });
  return Endpoint::local_of(fd);
}

// Closing a listener resets the clients in its queue, though for them the connection has succeeded.
void Acceptor::stop() {
  stopping_ = true;
  if (accepting_)
    return;  // called from a new connection; the accept in progress will come back here
  for (Listener& listener : listeners_) accept_waiting(listener, capacity_);
  listeners_.clear();
  retry_.cancel();
  stopping_ = false;
}

void Acceptor::accept_waiting(Listener& listener, std::size_t most) {
  const int fd = listener.socket.get();
  accepting_ = true;
  const ScopeExit done([this] { accepting_ = false; });
  for (; most > 0; --most) {
    if (size() >= capacity_ && !(has_waiting_client(fd) && make_room("connection limit reached"))) {
      return;
    }
    UniqueFd socket(::accept4(fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (socket) {
      deal(std::move(socket), listener.tls);
      // Cheaper than an `accept` that finds nobody, which makes and destroys a socket.
      if (!has_waiting_client(fd)) return;
    } else if (errno == EAGAIN) {
      return;
    } else if (is_shortage(errno)) {
      // Linux looks for a descriptor before it looks for a client.
      if (!has_waiting_client(fd) || !make_room("out of descriptors or memory")) return;
    } else if (!concerns_one_client(errno)) {
      warn("cannot accept: " + std::generic_category().message(errno));
      pause();
      return;
    }
  }
}

void Acceptor::deal(UniqueFd socket, const std::shared_ptr<const TlsContext>& tls) {
  TcpShard& target = shard(next_shard_);
  ++shared_.connections;
  if (std::exchange(next_shard_, (next_shard_ + 1) % shards_.size()) == 0) {
    target.adopt(std::move(socket), tls.get());
    return;
  }
  target.loop().post([&target, socket = std::move(socket), tls]() mutable {
    target.adopt(std::move(socket), tls.get());
  });
}

/// Returns whether there is room now. If not, accepting is paused until there may be.
bool Acceptor::make_room(const char* shortage) {
  warn(std::string(shortage) + " at " + std::to_string(size()) +
       " connections: closing idle ones, or else making new clients wait");
  TcpShard& oldest = **std::ranges::min_element(shards_, {}, &TcpShard::oldest_idle);
  const bool is_ours = &oldest == &shard(0);
  if (is_ours && oldest.evict_one()) return true;
  pause();
  if (!is_ours) {
    oldest.loop().post([this, &oldest] {
      if (oldest.evict_one()) shard(0).loop().post([this] { retry_.fire(); });
    });
  }
  return false;
}

void Acceptor::warn(const std::string& message) {
  if (const TimePoint now = steady_now(); now >= next_warning_) {
    next_warning_ = now + warning_interval;
    shared_.warn(message);
  }
}

void Acceptor::pause() {
  set_accepting(false);
  retry_.start(retry_delay, [this] { set_accepting(true); });
}

void Acceptor::set_accepting(bool accepting) {
  for (Listener& listener : listeners_) {
    listener.watch.set_interest(accepting ? Interest::read : Interest::none);
  }
}

}  // namespace tickheap::detail
