#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "tickheap/concurrent_timer_queue.hpp"

namespace tickheap {

/// A thread-safe timer queue, driven by a thread that it owns. Callbacks run on that thread, and
/// one that throws ends the program, as on any `std::thread`. Destroying it waits for the running
/// callback and drops the rest, so a callback must not destroy it.
template <class Clock = std::chrono::steady_clock, class Observer = NoObserver>
class BasicTimerThread : private BasicConcurrentTimerQueue<Clock, Observer> {
  using Queue = BasicConcurrentTimerQueue<Clock, Observer>;

 public:
  explicit BasicTimerThread(Clock clock = Clock(), Observer hook = Observer())
      : Queue([this] { raise(woken_); }, std::move(clock), std::move(hook)),
        thread_([this] { drive(); }) {}

  BasicTimerThread(const BasicTimerThread&) = delete;
  BasicTimerThread& operator=(const BasicTimerThread&) = delete;

  ~BasicTimerThread() {
    raise(stopping_);
    this->clear();
    thread_.join();
    this->clear();  // what the last callback armed, while `raise` still works
  }

  using Queue::add;
  using Queue::adjust;
  using Queue::cancel;
  using Queue::cancel_and_wait;
  using Queue::clear;
  using Queue::contains;
  using Queue::deadline;
  using Queue::empty;
  using Queue::next_deadline;
  using Queue::now;
  using Queue::observer;
  using Queue::reserve;
  using Queue::schedule;
  using Queue::shrink_to_fit;
  using Queue::size;

 private:
  /// The wait runs on `steady_clock`. Another clock can leap ahead of it (after a suspend, say), so
  /// then the thread looks at least once a second while it has timers.
  static constexpr std::chrono::seconds longest_wait{
      std::is_same_v<Clock, std::chrono::steady_clock> ? 86'400 : 1};

  void raise(bool& flag) {
    const std::scoped_lock lock(signal_mutex_);
    flag = true;
    signal_.notify_one();
  }

  void drive() {
    while (wait()) this->tick();
  }

  /// Returns false when it is time to stop.
  bool wait() {
    const auto wakeup = this->next_wakeup();
    const auto signalled = [this] { return woken_ || stopping_; };
    std::unique_lock<std::mutex> lock(signal_mutex_);
    if (wakeup) {
      const auto left = saturating_ceil<std::chrono::nanoseconds>(time_until(*wakeup, now()));
      signal_.wait_for(lock, std::min<std::chrono::nanoseconds>(left, longest_wait), signalled);
    } else {
      signal_.wait(lock, signalled);
    }
    woken_ = false;
    return !stopping_;
  }

  std::mutex signal_mutex_;
  std::condition_variable signal_;
  bool woken_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

using TimerThread = BasicTimerThread<>;

}  // namespace tickheap
