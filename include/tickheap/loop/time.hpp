#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "tickheap/deadline.hpp"

namespace tickheap {

using Duration = std::chrono::steady_clock::duration;
using TimePoint = std::chrono::steady_clock::time_point;

inline constexpr TimePoint never = TimePoint::max();

inline TimePoint steady_now() noexcept { return std::chrono::steady_clock::now(); }

/// When a timeout that starts at `since` ends. A timeout of zero is off.
constexpr TimePoint timeout_end(TimePoint since, Duration timeout) noexcept {
  return timeout > Duration::zero() ? saturating_add(since, timeout) : never;
}

/// Judges a transfer: it may not stall for `timeout`, and after a grace of one timeout it must
/// average `min_rate` bytes a second. Zero turns either off.
class TransferClock {
 public:
  TransferClock() = default;
  TransferClock(Duration timeout, std::uint64_t min_rate, TimePoint now) noexcept
      : timeout_(timeout), min_rate_(min_rate), started_(now), progressed_(now) {}

  void progress(std::uint64_t bytes, TimePoint now) noexcept {
    bytes_ += bytes;
    if (bytes > 0) progressed_ = now;
  }

  /// Leaves out time in which the peer could not have made progress.
  void excuse(Duration pause) noexcept {
    started_ += pause;
    progressed_ += pause;
  }

  TimePoint deadline() const noexcept { return std::min(stall_deadline(), rate_deadline()); }

  /// Whether it is the rate, and not a stall, that sets the deadline.
  bool too_slow() const noexcept { return rate_deadline() < stall_deadline(); }

 private:
  TimePoint stall_deadline() const noexcept { return timeout_end(progressed_, timeout_); }

  TimePoint rate_deadline() const noexcept {
    if (min_rate_ == 0) return never;
    const std::chrono::duration<double> earned(static_cast<double>(bytes_) /
                                               static_cast<double>(min_rate_));
    return saturating_add(timeout_end(started_, timeout_), earned);
  }

  Duration timeout_{};
  std::uint64_t min_rate_ = 0;
  std::uint64_t bytes_ = 0;
  TimePoint started_{};
  TimePoint progressed_{};
};

}  // namespace tickheap
