#pragma once

#include <sys/epoll.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "tickheap/loop/mailbox.hpp"
#include "tickheap/loop/task.hpp"
#include "tickheap/loop/time.hpp"
#include "tickheap/loop/unique_fd.hpp"
#include "tickheap/timer_queue.hpp"

namespace tickheap {

/// What the loop calls for a descriptor. Most programs use `Watch` or `TcpServer` instead.
class IoHandler {
 public:
  IoHandler() = default;
  IoHandler(const IoHandler&) = delete;
  IoHandler& operator=(const IoHandler&) = delete;

  /// `events` are epoll's, or 0 for a `revisit`.
  virtual void on_ready(std::uint32_t events) = 0;

 protected:
  ~IoHandler() = default;

 private:
  friend class EventLoop;
  std::uint32_t revisit_position_ = 0;  // one more than its place in the queue; 0 if not there
};

/// An epoll reactor whose wait comes from a `TimerQueue`. One turn:
///
/// 1. waits until a descriptor is ready or the next timer is due, to the nanosecond;
/// 2. reads the clock;
/// 3. serves the ready descriptors;
/// 4. runs posted work;
/// 5. ticks the timers;
/// 6. revisits the handlers that asked for it.
///
/// Steps 3, 5 and 6 are bounded, so that none starves the others. An exception from a callback
/// leaves `run`; nothing is lost, and the loop can be run again.
///
/// Only `post`, `stop` and `mailbox` may be called from another thread while the loop runs.
class EventLoop {
 public:
  /// Throws `std::system_error` if descriptors have run out.
  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  /// Turns until `stop`.
  void run();
  void run_once();

  /// Makes the current `run`, or else the next, return when its turn ends. Safe in a signal
  /// handler.
  void stop() noexcept;

  void post(Callback work) { mailbox_->post(std::move(work)); }
  const std::shared_ptr<Mailbox>& mailbox() const noexcept { return mailbox_; }

  /// The loop's timers. All ids are yours: the library uses only `Timer` objects.
  TimerQueue& timers() noexcept { return timers_; }

  /// When this turn's wait ended. What began after that needs a fresh time for its deadline.
  TimePoint woke_at() const noexcept { return woke_at_; }

  /// Starts a coroutine that the loop owns until it ends. What it throws leaves `run`, or this
  /// call.
  void spawn(Task<> task);

  /// Registers a descriptor. `detach` it before it is closed or its handler is destroyed.
  void attach(int fd, std::uint32_t events, IoHandler& handler);
  void modify(int fd, std::uint32_t events, IoHandler& handler);
  /// After this the handler is not called, even for events that have already been collected.
  /// Takes -1 for a handler that is only waiting for a revisit.
  void detach(int fd, IoHandler& handler) noexcept;

  /// Calls `handler.on_ready(0)` once, without waiting: at the end of this turn or of a later one.
  void revisit(IoHandler& handler);

 private:
  void control(int operation, int fd, std::uint32_t events, IoHandler* handler);
  void turn();
  void wait();
  bool set_alarm();
  void serve_descriptors();
  void run_posted();
  void run_timers();
  void run_revisits();
  void check_thread() const noexcept;

  UniqueFd epoll_;
  UniqueFd alarm_;
  TimePoint alarm_at_ = never;
  TimePoint woke_at_;
  std::atomic<bool> stopping_{false};
  std::shared_ptr<Mailbox> mailbox_;

  // Each of these three is worked through from its `next_` index, which an exception leaves valid.
  std::vector<epoll_event> events_;
  std::size_t event_count_ = 0;
  std::size_t next_event_ = 0;
  std::vector<Callback> posted_;
  std::size_t next_posted_ = 0;
  std::vector<IoHandler*> revisits_;
  std::size_t next_revisit_ = 0;

  TimerQueue timers_;
  std::size_t timers_left_ = 0;  // after the last tick
  TimePoint backlog_served_at_;  // when a tick that fired many last ended
  Duration timer_cost_{1};       // of each of those
  std::list<Task<>> spawned_;
};

}  // namespace tickheap
