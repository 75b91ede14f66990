#pragma once

#include <coroutine>
#include <memory>
#include <string_view>

#include "tickheap/function.hpp"
#include "tickheap/http/request.hpp"

namespace tickheap::http {

class Response;

/// The body of a reply, written piece by piece from any thread. It has no deadline while it is
/// quiet. Destroying it ends the reply; during an exception, in a way that tells the client it is
/// incomplete.
class [[nodiscard]] Stream {
 public:
  Stream() = default;
  Stream(Stream&&) noexcept = default;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  /// Queues bytes. Returns false if the stream is closed, or if the writer should wait for room.
  /// A client that falls `Limits::max_buffered` behind is dropped.
  bool write(std::string_view bytes);
  void end();

  /// False once it has ended, or the client has left.
  bool is_open() const noexcept;
  /// Calls `callback` once, on the loop's thread, if the client leaves or has left.
  void on_cancel(Callback callback);

  // Three ways to wait until there is room or the stream is closed. One waiter at a time.

  /// Calls back once, on the loop's thread.
  void when_ready(Callback callback);
  /// Blocks, so it is not for a loop's thread. Returns `is_open()`.
  bool wait();

  class [[nodiscard]] Readiness {
   public:
    explicit Readiness(Stream& stream) noexcept : stream_(stream) {}
    Readiness(const Readiness& other) noexcept : stream_(other.stream_) {}
    ~Readiness();

    bool await_ready() const noexcept;
    void await_suspend(std::coroutine_handle<> awaiter);
    bool await_resume() noexcept;

   private:
    Stream& stream_;
    bool waiting_ = false;
  };

  /// `co_await` gives `is_open()`. For a coroutine on the request's loop.
  Readiness ready() noexcept { return Readiness(*this); }

 protected:
  friend class Response;

  explicit Stream(std::shared_ptr<detail::Exchange> exchange) noexcept;

 private:
  std::shared_ptr<detail::Exchange> exchange_;
  int exceptions_at_start_ = 0;
};

/// Server-sent events. When the server shuts down the stream is ended at once, since clients
/// reconnect.
class [[nodiscard]] EventStream : public Stream {
 public:
  EventStream() = default;

  /// Sends one event; `data` may have several lines. Returns what `write` does. Throws
  /// `std::invalid_argument` if `event` or `id` has a control character.
  bool send(std::string_view data, std::string_view event = {}, std::string_view id = {});

 private:
  friend class Response;
  using Stream::Stream;
};

}  // namespace tickheap::http
