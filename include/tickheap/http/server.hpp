#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>

#include "tickheap/http/options.hpp"
#include "tickheap/http/request.hpp"
#include "tickheap/http/response.hpp"
#include "tickheap/loop/task.hpp"
#include "tickheap/loop/tls_context.hpp"

namespace tickheap::http {

/// A callable that takes `(Request&, Response&)`, and returns nothing or is a `Task<>` coroutine.
/// It is called from every loop's thread, perhaps on several at once.
class Handler {
 public:
  template <std::invocable<Request&, Response&> F>
  Handler(F handler) {
    using Result = std::invoke_result_t<F&, Request&, Response&>;
    static_assert(std::is_same_v<Result, Task<>> || std::is_void_v<Result>,
                  "a handler fills in its Response, and returns void or Task<>");
    if constexpr (std::is_void_v<Result>) {
      plain = std::move(handler);
    } else {
      coroutine = std::move(handler);
    }
  }

  std::function<void(Request&, Response&)> plain;
  std::function<Task<>(Request&, Response&)> coroutine;
};

/// An HTTP/1.1 server. Set it up from one thread, then `run` it, once.
class Server {
 public:
  explicit Server(ServerOptions options = {});
  /// Waits for blocking handlers that are still running; they have been told to stop.
  ~Server();

  /// Adds a route. In the pattern, a segment `:name` matches any one segment, and a last segment
  /// `*name` matches the rest. A literal segment is preferred to either. GET also answers HEAD.
  /// Throws `std::invalid_argument` for a bad pattern, or one that is taken.
  void route(std::string_view method, std::string_view pattern, Handler handler,
             RouteOptions options = {});

  void get(std::string_view pattern, Handler handler, RouteOptions options = {}) {
    route("GET", pattern, std::move(handler), options);
  }
  void post(std::string_view pattern, Handler handler, RouteOptions options = {}) {
    route("POST", pattern, std::move(handler), options);
  }
  void put(std::string_view pattern, Handler handler, RouteOptions options = {}) {
    route("PUT", pattern, std::move(handler), options);
  }

  /// Serves the files in `folder` under the path `prefix`. Throws `std::runtime_error` if that is
  /// not a readable folder.
  void serve_files(std::string_view prefix, const std::filesystem::path& folder,
                   const FileOptions& options = {});

  /// Listens on `HOST:PORT`, or on a listening socket, and returns where. Throws with the cause.
  Endpoint listen(std::string_view address, std::shared_ptr<const TlsContext> tls = nullptr);
  Endpoint listen(UniqueFd socket, std::shared_ptr<const TlsContext> tls = nullptr);

  /// Makes SIGTERM and SIGINT call `shutdown`. Call it before starting any thread, on the thread
  /// that will destroy the server: see `SignalWatch`.
  void shutdown_on_signals();

  /// Serves until shut down. The first loop runs on this thread.
  void run();

  /// Stops accepting, closes idle connections, and lets requests in progress finish within the
  /// shutdown timeout. A second call ends the wait. Any thread, like the next three.
  void shutdown();

  /// Has each loop give back the memory that it kept from a busier time.
  void shrink_to_fit();

  Stats stats() const;
  /// How many connections it holds, and can hold.
  std::size_t size() const noexcept;
  std::size_t capacity() const noexcept;

  /// The first loop, for timers and watches of your own. They must not outlive the server.
  EventLoop& loop() noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tickheap::http
