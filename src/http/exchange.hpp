#pragma once

#include <atomic>
#include <coroutine>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "http/message.hpp"
#include "http/request_parser.hpp"
#include "http/router.hpp"
#include "http/stream_buffer.hpp"

namespace tickheap::http::detail {

class Context;
class Session;

/// One request, its reply, and the handler that is making it. A connection borrows one only while a
/// request is in progress.
///
/// Whatever a handler does after it first returns reaches the session through the loop's mailbox,
/// whichever thread it is on. So a handler is never re-entered, and a late reply finds `session`
/// null.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  explicit Exchange(Context& owner);

  static Exchange& of(const Request& request) noexcept { return request.exchange_; }

  // The loop's thread.

  void begin(Session& owner, TimePoint now, TimePoint first_byte_by) noexcept;
  /// Parts it from its session. If the handler has not finished, it is told to stop.
  void detach() noexcept;
  void cancel_task() noexcept;
  /// Whether it can serve another request once nothing else holds it. One that another thread has
  /// held cannot, since only its destruction is ordered after that thread's last use.
  bool reusable() const noexcept { return !left_the_loop_ && !cancelled(); }
  void recycle() noexcept;

  enum class Outcome : std::uint8_t { replied, pending, failed, overloaded };

  /// Calls the route's handler. After `pending`, the session hears of the reply later.
  Outcome start_handler();
  void set_deadline(TimePoint deadline) noexcept { request.deadline_ = deadline; }
  /// From a plain handler: has the worker pool finish the reply.
  void continue_in_pool(Function<void()> work);

  void append_body(std::string_view piece);
  /// Resumes the coroutine that is waiting for the body, if one is.
  void resume_reader();
  std::string_view take_body() noexcept;
  bool has_unread_body() const noexcept { return !request.body_.empty() && !body_taken_; }

  /// Moves written bytes on to the session, and wakes the writer if there is room.
  void pump_stream();

  /// The first call must be on the loop's thread.
  const Endpoint& peer();
  std::stop_token stop_token();

  // The thread that holds the response.

  /// The reply will come through a `Reply` or a `Stream`, not from the handler's return.
  void take_over();
  void open_stream(bool events);

  // Any thread.

  void post_reply();
  void post_failure(std::string cause);
  void post_pump();
  void on_cancel(Callback callback);
  bool cancelled() const noexcept { return cancelled_; }
  EventLoop& loop() const noexcept { return loop_; }

  Request request{*this};
  Response response{*this};
  Message message;
  std::unique_ptr<StreamBuffer> stream;
  bool is_event_stream = false;

  // The rest is the session's, on the loop's thread.
  Context& context;
  RequestParser parser;
  std::shared_ptr<Exchange> session_share;  // kept here so that a connection needs only a pointer
  Session* session = nullptr;
  const Route* route = nullptr;
  std::coroutine_handle<> reader;
  TransferClock body_clock;  // from the end of a head that has a body
  TimePoint body_paused_at;

  struct Progress {
    TimePoint started;
    TimePoint first_byte_by;  // the request had begun to arrive by then
    int status = 0;           // once the reply has begun
    std::uint64_t body_bytes = 0;
    Framing framing = Framing::length;
    bool streaming = false;
    bool handler_started = false;
    bool handler_finished = false;
    bool reply_is_queued = false;
    bool probed = false;
    std::optional<CloseReason> close_reason;  // if the connection is to end with this reply
  } progress;

 private:
  Outcome call_handler();
  Outcome finish_task();
  void prepare_for_other_threads();
  void call_safely(const Callback& callback) noexcept;
  template <class Work>
  void post(Work work);

  EventLoop& loop_;
  const std::shared_ptr<Mailbox> mailbox_;
  const std::size_t stream_limit_;
  Task<> task_;
  bool task_is_running_ = false;
  std::shared_ptr<const void> param_names_;
  Function<void()> pool_work_;
  std::optional<Endpoint> peer_;
  std::stop_source stop_{std::nostopstate};
  bool body_taken_ = false;
  std::atomic<bool> taken_over_{false};
  std::atomic<bool> pump_posted_{false};
  std::atomic<bool> cancelled_{false};
  bool left_the_loop_ = false;
  Callback on_cancel_;  // the loop's thread
};

}  // namespace tickheap::http::detail
