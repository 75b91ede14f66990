#pragma once

// Call patterns that are known to hurt lazy timers. Each keeps about `n` timers live, and returns
// how many operations it did. The tests bound their memory, and the benchmark times them.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include <tickheap/timer_queue.hpp>

namespace tickheap::testing::traps {

using namespace std::chrono_literals;
using Time = TimerQueue::time_point;
using Count = std::int64_t;

inline void nothing() {}

/// A delay in [0, span), unrelated to its neighbours'.
inline std::chrono::nanoseconds scattered(Count i, std::chrono::nanoseconds span) {
  const std::uint64_t bits = static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15;
  return std::chrono::nanoseconds((bits >> 8) % static_cast<std::uint64_t>(span.count()));
}

inline Count cancel_the_earliest(TimerQueue& timers, Time now, Count n) {
  for (Count i = 0; i < n; ++i) timers.add(i, now + 1h + scattered(i, 10s), nothing);
  while (const auto id = timers.next_id()) timers.cancel(*id);
  return 2 * n;
}

inline Count each_add_is_the_earliest(TimerQueue& timers, Time now, Count n) {
  for (Count i = 0; i < n; ++i) {
    timers.add(i, now + 1h - i * 1us, nothing);
    timers.next_deadline();
  }
  return n;
}

inline Count far_timer_then_traffic(TimerQueue& timers, Time now, Count n) {
  timers.add(n, now + 1h, nothing);
  timers.next_deadline();
  for (Count i = 0; i < 8 * n; ++i) {
    timers.add(i % n, now + 30s, nothing);
    if (i % 64 != 0) continue;
    timers.tick(now += 100us);
    timers.next_deadline();
  }
  return 8 * n;
}

inline Count equal_deadlines_in_reverse(TimerQueue& timers, Time now, Count n) {
  for (Count i = 0; i < n; ++i) timers.add(i, now + 1s, nothing);
  for (Count i = n; i-- > 0;) timers.adjust(i, now + 1s);
  return 2 * n + static_cast<Count>(timers.tick(now + 1s));
}

inline Count flip_without_ticking(TimerQueue& timers, Time now, Count n) {
  for (Count i = 0; i < n; ++i) timers.add(i, now + 10s, nothing);
  // Each near deadline is a little nearer than the last, so that every flip needs a new entry.
  for (Count i = 0; i < 20 * n; ++i)
    timers.adjust(i % n, now + (i / n % 2 == 0 ? 5s - i * 100ns : 10s));
  return 21 * n;
}

inline Count ever_rising_ids(TimerQueue& timers, Time now, Count n) {
  for (Count i = 0; i < 10 * n; ++i) {
    timers.add(i, now + 30s, nothing);
    if (i >= n) timers.cancel(i - n);
    if (i % 64 == 0) timers.tick(now += 10us);
  }
  return 19 * n;
}

inline Count ids_with_a_stride(TimerQueue& timers, Time now, Count n) {
  for (const int shift : {12, 32, 40}) {
    timers.clear();
    for (Count i = 1; i <= n; ++i) timers.add(i << shift, now + 1s, nothing);
    for (Count i = 1; i <= n; ++i) timers.adjust(i << shift, now + 2s);
  }
  return 9 * n;
}

inline Count clock_jumps_a_day(TimerQueue& timers, Time now, Count n) {
  for (Count i = 0; i < n; ++i) timers.add(i, now + scattered(i, 48h), nothing);
  const std::size_t first_day = timers.tick(now + 24h);
  return n + static_cast<Count>(first_day + timers.tick(now + 48h));
}

struct Trap {
  const char* name;
  Count (*run)(TimerQueue&, Time, Count);
};

inline constexpr std::array<Trap, 8> all{{
    {"cancel_the_earliest", cancel_the_earliest},
    {"each_add_is_the_earliest", each_add_is_the_earliest},
    {"far_timer_then_traffic", far_timer_then_traffic},
    {"equal_deadlines_in_reverse", equal_deadlines_in_reverse},
    {"flip_without_ticking", flip_without_ticking},
    {"ever_rising_ids", ever_rising_ids},
    {"ids_with_a_stride", ids_with_a_stride},
    {"clock_jumps_a_day", clock_jumps_a_day},
}};

}  // namespace tickheap::testing::traps
