#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "tickheap/loop/endpoint.hpp"
#include "tickheap/loop/event_loop.hpp"
#include "tickheap/loop/tcp_connection.hpp"
#include "tickheap/loop/tls_context.hpp"

namespace tickheap {

/// A timeout or a rate of zero is off.
struct TcpOptions {
  /// Since the last input, or since the peer received the last output.
  Duration idle_timeout = std::chrono::seconds(75);
  /// Since the peer last acknowledged bytes, while bytes wait. It is sampled, so the abort comes up
  /// to an eighth later.
  Duration write_timeout = std::chrono::seconds(30);
  /// Bytes a second that waiting output must average, after a grace of one write timeout.
  std::uint64_t min_write_rate = 256;
  /// How long `finish` waits for the peer to close.
  Duration linger = std::chrono::seconds(5);
  /// Queued output at which a connection is congested.
  std::size_t high_water = std::size_t{64} << 10;
  /// A connection is aborted if it has this much unused input, or this much copied output and is
  /// given more.
  std::size_t max_buffered = std::size_t{16} << 20;
  /// Zero, or more than the descriptor limit allows, means as many as that allows.
  std::size_t max_connections = 0;
  /// Set this if the process ignores SIGPIPE, and always will. It saves two system calls for each
  /// `sendfile`, around which the signal is otherwise blocked.
  bool sigpipe_is_ignored = false;
  /// Told of trouble, from any loop's thread: a callback that threw, or (at most once in ten
  /// seconds) being full.
  std::function<void(std::string_view message)> on_warning = nullptr;
};

namespace detail {
class Acceptor;
}

/// Accepts TCP connections, and owns them.
///
/// With several loops, the first accepts, and connections are dealt round. Such a server must be
/// set up before the loops run, and destroyed after they have stopped for good.
///
/// When it is full, it closes the evictable connection that has been idle longest. If there is none
/// it pauses accepting.
class TcpServer {
 public:
  /// Called on the thread of the loop that will serve the connection.
  using Factory = std::function<std::unique_ptr<TcpConnection>(Accepted&)>;

  TcpServer(EventLoop& loop, Factory factory, TcpOptions options = {});
  TcpServer(const std::vector<EventLoop*>& loops, Factory factory, TcpOptions options = {});
  /// Closes what is left, as `closed::shutdown`.
  ~TcpServer();

  /// Listens on one more address or socket, and returns where. First loop's thread only.
  Endpoint listen(std::string_view address, std::shared_ptr<const TlsContext> tls = nullptr);
  Endpoint listen(UniqueFd socket, std::shared_ptr<const TlsContext> tls = nullptr);

  /// Takes in the connections that are already waiting, then closes the listening sockets.
  /// First loop's thread only.
  void stop_accepting();

  /// Closes every connection, as `closed::shutdown`. Pre: no loop is running.
  void close_all();

  /// Visits one loop's open connections, which `visit` may close. That loop's thread only.
  void for_each(const std::function<void(TcpConnection&)>& visit, std::size_t loop_index = 0);

  /// Frees a descriptor by closing one of that loop's evictable connections, if it has one.
  /// That loop's thread only.
  bool evict_one(std::size_t loop_index = 0);

  /// Frees the buffers that one loop keeps for reuse. That loop's thread only.
  void shrink_to_fit(std::size_t loop_index = 0);

  /// How many connections there are, and how many there may be. Any thread.
  std::size_t size() const noexcept;
  std::size_t capacity() const noexcept;

 private:
  std::unique_ptr<detail::Acceptor> acceptor_;
};

}  // namespace tickheap
