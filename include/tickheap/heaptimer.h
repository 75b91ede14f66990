#pragma once

// A replacement for the `HeapTimer` that servers of the TinyWebServer family carry. It keeps that
// class's global names and spellings, and is the only tickheap header with global names.

// Programs that use the original rely on it for these.
#include <algorithm>
#include <cassert>
#include <chrono>
#include <ctime>
#include <functional>
#include <queue>
#include <unordered_map>
#include <utility>
#include <vector>
#if __has_include(<arpa/inet.h>)
#include <arpa/inet.h>
#endif

#include "tickheap/timer_queue.hpp"

// NOLINTBEGIN(readability-identifier-naming)

using TimeoutCallBack = std::function<void()>;
using Clock = std::chrono::steady_clock;
using MS = std::chrono::milliseconds;
using TimeStamp = Clock::time_point;

/// Timeouts are milliseconds from now. An id that is not live is ignored. One thread at a time.
class HeapTimer {
 public:
  /// Adds a timer, or replaces a live one. The callback may be empty.
  template <class F = TimeoutCallBack>
  void add(int id, int timeout_ms, F&& callback) {
    if constexpr (std::is_integral_v<std::decay_t<F>>) {  // NULL, once deduced
      timers_.add(id, MS(timeout_ms), nullptr);
    } else {
      timers_.add(id, MS(timeout_ms), std::forward<F>(callback));
    }
  }

  /// Moves a deadline, earlier or later.
  void adjust(int id, int timeout_ms) { timers_.adjust(id, MS(timeout_ms)); }

  /// Removes a timer without firing it.
  void DelTimer(int id) { timers_.cancel(id); }

  /// Removes a timer and fires it now.
  void doWork(int id) { timers_.fire(id); }

  /// Fires what is due.
  void tick() { timers_.tick(); }

  /// Drops the earliest timer, if any, without firing it.
  void pop() {
    if (const auto id = timers_.next_id()) timers_.cancel(*id);
  }

  /// Drops every timer without firing it.
  void clear() { timers_.clear(); }

  /// Ticks, then returns the milliseconds to the earliest deadline, rounded up, or -1 if empty.
  int GetNextTick() {
    TimeStamp now = Clock::now();
    if (timers_.tick(now) > 0) now = Clock::now();
    return tickheap::poll_milliseconds(timers_.next_deadline(), now);
  }

  template <class F = TimeoutCallBack>
  void AddTimer(int id, int timeout_ms, F&& callback) {
    add(id, timeout_ms, std::forward<F>(callback));
  }
  void AdjustTimer(int id, int timeout_ms) { adjust(id, timeout_ms); }
  void Tick() { tick(); }
  void Pop() { pop(); }

 private:
  tickheap::TimerQueue timers_;
};

// NOLINTEND(readability-identifier-naming)
