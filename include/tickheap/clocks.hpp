#pragma once

#include <chrono>
#include <ctime>

#include "tickheap/deadline.hpp"

namespace tickheap {

/// A clock that moves only when told to, for tests and simulations. Each object keeps its own
/// time. It shares `steady_clock`'s types, so code under test needs no other change.
class ManualClock {
 public:
  using duration = std::chrono::steady_clock::duration;
  using time_point = std::chrono::steady_clock::time_point;

  ManualClock() = default;
  explicit ManualClock(time_point start) noexcept : now_(start) {}

  time_point now() const noexcept { return now_; }

  template <class Rep, class Period>
  void advance(std::chrono::duration<Rep, Period> step) noexcept {
    now_ = saturating_add(now_, step);
  }

 private:
  time_point now_{};
};

#ifdef CLOCK_BOOTTIME
/// A steady clock that also counts the time the machine spends suspended (Linux).
struct BootClock {
  using duration = std::chrono::nanoseconds;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<BootClock>;
  static constexpr bool is_steady = true;

  static time_point now() noexcept {
    timespec time{};
    ::clock_gettime(CLOCK_BOOTTIME, &time);
    return time_point(std::chrono::seconds(time.tv_sec) + duration(time.tv_nsec));
  }
};
#endif

}  // namespace tickheap
