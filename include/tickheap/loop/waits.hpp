#pragma once

// What a coroutine can wait for. `where` is an `EventLoop`, or any timer queue.

#include <chrono>
#include <coroutine>
#include <optional>
#include <type_traits>
#include <utility>

#include "tickheap/loop/event_loop.hpp"
#include "tickheap/loop/task.hpp"
#include "tickheap/loop/watch.hpp"
#include "tickheap/timer.hpp"

namespace tickheap {
namespace detail {

inline TimerQueue& queue_of(EventLoop& loop) noexcept { return loop.timers(); }

template <class Clock, class Observer>
auto& queue_of(BasicTimerQueue<Clock, Observer>& queue) noexcept {
  return queue;
}

template <class Queue>
class [[nodiscard]] Sleep {
 public:
  template <class When>
  Sleep(Queue& queue, When when) : timer_(queue), deadline_(deadline_on(queue.clock(), when)) {}

  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> awaiter) { timer_.start(deadline_, awaiter); }
  void await_resume() const noexcept {}

 private:
  BasicTimer<Queue> timer_;
  typename Queue::time_point deadline_;
};

template <class Queue, class T>
class [[nodiscard]] Timeout {
 public:
  template <class When>
  Timeout(Queue& queue, When when, Task<T> task)
      : sleep_(std::in_place, queue, when), task_(std::move(task)) {}

  bool await_ready() const noexcept { return false; }

  bool await_suspend(std::coroutine_handle<> awaiter) {
    if (task_.start(awaiter)) return false;
    sleep_->await_suspend(awaiter);
    return true;
  }

  /// Whichever side lost is cancelled here, before the awaiter goes on.
  auto await_resume() {
    sleep_.reset();
    Task<T> task = std::move(task_);
    if constexpr (std::is_void_v<T>) {
      if (task.done()) task.result();
      return task.done();
    } else {
      return task.done() ? std::optional<T>(task.result()) : std::nullopt;
    }
  }

 private:
  std::optional<Sleep<Queue>> sleep_;
  Task<T> task_;
};

template <class Awaitable>
auto as_task(Awaitable wait) -> Task<decltype(wait.await_resume())> {
  co_return co_await wait;
}

class [[nodiscard]] Readiness {
 public:
  Readiness(EventLoop& loop, int fd, Interest interest) noexcept
      : loop_(loop), fd_(fd), interest_(interest) {}

  bool await_ready() const noexcept { return false; }

  void await_suspend(std::coroutine_handle<> awaiter) {
    watch_ = Watch(loop_, fd_, interest_, [awaiter](Ready /*ready*/) { awaiter.resume(); });
  }

  void await_resume() noexcept { watch_ = Watch(); }

 private:
  EventLoop& loop_;
  int fd_;
  Interest interest_;
  Watch watch_;
};

}  // namespace detail

/// Resumes from a tick, after `delay`. It always suspends, so a zero delay yields to the loop.
template <class Where, class Rep, class Period>
auto sleep_for(Where& where, std::chrono::duration<Rep, Period> delay) {
  return detail::Sleep(detail::queue_of(where), delay);
}

template <class Where, class Clock, class ClockDuration>
auto sleep_until(Where& where, std::chrono::time_point<Clock, ClockDuration> deadline) {
  return detail::Sleep(detail::queue_of(where), deadline);
}

/// Awaits `wait`, a task or another wait, and cancels it if `when` comes first. The result is an
/// `optional`, or for a wait with no value a `bool`; it is empty or false on timeout.
template <class Where, class When, class T>
auto with_timeout(Where& where, When when, Task<T> wait) {
  auto& queue = detail::queue_of(where);
  return detail::Timeout<std::remove_reference_t<decltype(queue)>, T>(queue, when, std::move(wait));
}

template <class Where, class When, class Awaitable>
auto with_timeout(Where& where, When when, Awaitable wait) {
  return with_timeout(where, when, detail::as_task(std::move(wait)));
}

/// Resumes when a descriptor is ready. A descriptor can have one wait or `Watch` at a time.
inline auto readable(EventLoop& loop, int fd) noexcept {
  return detail::Readiness(loop, fd, Interest::read);
}

inline auto writable(EventLoop& loop, int fd) noexcept {
  return detail::Readiness(loop, fd, Interest::write);
}

}  // namespace tickheap
