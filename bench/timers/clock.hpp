#pragma once

// The benchmark defines `clock_gettime`, `epoll_wait` and their kin itself, so it decides what time
// every library in the process sees.

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace bench {

using Nanos = std::chrono::nanoseconds;
using Time = std::chrono::steady_clock::time_point;

enum class ClockMode : std::uint8_t {
  real,       ///< real time and real waits
  simulated,  ///< time moves only in `skip`, and waits return at once
  skipping,   ///< the real clock, at its real cost, but waits are skipped over
};

void set_clock_mode(ClockMode mode);

/// Moves time to `step` after the last skip, and returns it. Any thread.
Time skip(Nanos step);

/// Real time, in any mode.
Nanos stopwatch();

/// While this is set `timerfd_create` fails, which makes Asio pass its timeout to `epoll_wait`.
void refuse_timerfd(bool refuse);

/// How many real waits have ended.
std::size_t wakeups();

}  // namespace bench
