#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "tickheap/deadline.hpp"
#include "tickheap/detail/compiler.hpp"
#include "tickheap/timer_event.hpp"

namespace tickheap {

/// An observer that counts what a queue does, and how late its timers fire.
struct TimerCounters {
  std::uint64_t added = 0;
  std::uint64_t adjusted = 0;
  std::uint64_t cancelled = 0;
  std::uint64_t fired = 0;
  std::chrono::nanoseconds max_lateness{};
  /// Element k counts the firings that were late by under 2^k ns, and by at least half that.
  std::array<std::uint64_t, 64> lateness_histogram{};

  /// A lateness that at least `fraction` of the firings did not exceed. It is under twice the true
  /// quantile.
  std::chrono::nanoseconds lateness_quantile(double fraction) const noexcept {
    std::uint64_t seen = 0;
    for (unsigned k = 0; k < lateness_histogram.size(); ++k) {
      seen += lateness_histogram[k];
      if (static_cast<double>(seen) < fraction * static_cast<double>(fired)) continue;
      return std::min(std::chrono::nanoseconds(detail::low_bits(k)), max_lateness);
    }
    return max_lateness;
  }

  template <class TimePoint>
  void operator()(const TimerEvent<TimePoint>& event) noexcept {
    switch (event.action) {
      case TimerAction::add: ++added; break;
      case TimerAction::adjust: ++adjusted; break;
      case TimerAction::cancel: ++cancelled; break;
      case TimerAction::fire:
        const auto lateness = saturating_ceil<std::chrono::nanoseconds>(event.lateness);
        ++fired;
        ++lateness_histogram[detail::bit_width(static_cast<std::uint64_t>(lateness.count()))];
        max_lateness = std::max(max_lateness, lateness);
        break;
    }
  }
};

}  // namespace tickheap
