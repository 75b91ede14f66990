#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "tickheap/http/request.hpp"
#include "tickheap/http/stats.hpp"

namespace tickheap::http {

/// Zero turns any of them off.
struct Timeouts {
  /// For the first byte, from accept; then for the whole head, from its first byte.
  Duration header = std::chrono::seconds(30);
  /// Between bytes of a request body, while the server is willing to read.
  Duration body = std::chrono::seconds(30);
  /// From the end of the request until the reply begins.
  Duration handler = std::chrono::seconds(60);
  /// Since the client last acknowledged bytes, while bytes wait.
  Duration write = std::chrono::seconds(30);
  /// From the end of a reply until the next request.
  Duration idle = std::chrono::seconds(75);
  /// For the client to close, after the last reply.
  Duration linger = std::chrono::seconds(5);
  /// For requests in progress to finish, from `Server::shutdown`.
  Duration shutdown = std::chrono::seconds(10);
  /// Bytes a second that bodies must average, in both directions, after a grace of one timeout.
  std::uint64_t min_rate = 256;
};

struct Limits {
  std::size_t max_target = std::size_t{16} << 10;    ///< 414 beyond it
  std::size_t max_head = std::size_t{64} << 10;      ///< 431; it applies again to trailers
  std::size_t max_fields = 200;                      ///< 431; likewise
  std::uint64_t max_body = std::uint64_t{8} << 20;   ///< 413
  std::size_t max_buffered = std::size_t{16} << 20;  ///< of a stream, before its client is dropped
  /// Zero, or more than the descriptor limit allows, means as many as that allows.
  std::size_t max_connections = 0;
};

struct RouteOptions {
  /// These three replace the server's.
  std::optional<Duration> handler_timeout = std::nullopt;
  std::optional<Duration> body_timeout = std::nullopt;
  std::optional<std::uint64_t> max_body = std::nullopt;
  /// Runs the handler in the worker pool. Not for a coroutine.
  bool blocking = false;
  /// Starts a coroutine as soon as the head has arrived; it takes the body from `Request::read`.
  bool stream_body = false;
};

struct FileOptions {
  /// Lists a folder that has no index.html.
  bool list_folders = false;
  /// By default browsers ask each time, so that they see edits. Empty sends no such field.
  std::string cache_control = "no-cache";
};

/// A request that has ended, well or badly. Its method is empty if the request line never arrived.
struct RequestRecord {
  const Request& request;
  int status;  ///< 0 if no reply was begun
  std::uint64_t body_bytes;
  Duration duration;
  std::optional<CloseReason> close_reason;  ///< if the connection ends with it
};

/// A connection's timer was set for a phase, or expired in it. A timeout of zero is a cancel.
struct TimerTrace {
  std::uintptr_t connection;
  Phase phase;
  Duration timeout;
  std::optional<Duration> fired_late_by;
};

struct ServerOptions {
  Timeouts timeouts{};
  Limits limits{};
  /// Event loops. Zero is one for each core that the process may use.
  unsigned threads = 0;
  /// The pool for blocking handlers starts threads as needed. With the queue full, clients get a
  /// 503.
  unsigned pool_threads = 16;
  std::size_t pool_queue = 1024;
  /// See `TcpOptions::sigpipe_is_ignored`.
  bool sigpipe_is_ignored = false;

  // These are called on the loops' threads, perhaps on several at once. They must not throw.
  std::function<void(const RequestRecord&)> on_request = nullptr;
  std::function<void(CloseReason)> on_close = nullptr;
  /// What a handler threw, or that the server is full. The text can hold bytes from a client.
  std::function<void(std::string_view message)> on_warning = nullptr;
  std::function<void(const TimerTrace&)> on_timer = nullptr;
};

}  // namespace tickheap::http
