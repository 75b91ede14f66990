#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <utility>

#include "tickheap/http/stats.hpp"

namespace tickheap::http::detail {

/// One loop's statistics. Only that loop writes them, so they need no locked instruction; any
/// thread may read.
class Counters {
 public:
  void entered(Phase phase) noexcept { add(stats_.connections[std::to_underlying(phase)], 1); }
  void left(Phase phase) noexcept {
    add(stats_.connections[std::to_underlying(phase)], ~std::uint64_t{0});
  }
  void timer_fired(Duration late) noexcept { record(stats_.timer_lateness, late); }
  void turn_took(Duration time) noexcept { record(stats_.loop_lag, time); }

  void replied(int status, Duration time) noexcept {
    add(stats_.replies[static_cast<std::size_t>(status - Stats::first_status)], 1);
    record(stats_.latency, time);
  }

  void closed(CloseReason reason) noexcept {
    add(stats_.closes[static_cast<std::size_t>(std::ranges::find(close_reasons, reason) -
                                               close_reasons.begin())],
        1);
  }

  void add_to(Stats& total) const noexcept {
    sum(total.connections, stats_.connections);
    sum(total.closes, stats_.closes);
    sum(total.replies, stats_.replies);
    sum(total.latency, stats_.latency);
    sum(total.timer_lateness, stats_.timer_lateness);
    sum(total.loop_lag, stats_.loop_lag);
  }

 private:
  using Count = std::atomic<std::uint64_t>;

  static void add(Count& count, std::uint64_t amount) noexcept {
    count.store(count.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  }

  static void record(BasicHistogram<Count>& histogram, Duration time) noexcept {
    const auto nanoseconds = static_cast<std::uint64_t>(std::max(time, Duration::zero()).count());
    const auto width = static_cast<std::size_t>(std::bit_width(nanoseconds / 1024));
    add(histogram.buckets[std::min((width + 1) / 2, Histogram::bounded_buckets)], 1);
    add(histogram.total_nanoseconds, nanoseconds);
  }

  template <std::size_t size>
  static void sum(std::array<std::uint64_t, size>& total,
                  const std::array<Count, size>& part) noexcept {
    for (std::size_t i = 0; i < size; ++i) total[i] += part[i].load(std::memory_order_relaxed);
  }

  static void sum(Histogram& total, const BasicHistogram<Count>& part) noexcept {
    sum(total.buckets, part.buckets);
    total.total_nanoseconds += part.total_nanoseconds.load(std::memory_order_relaxed);
  }

  BasicStats<Count> stats_;
};

}  // namespace tickheap::http::detail
