#pragma once

#include <cstdint>

#include "tickheap/timer_id.hpp"

namespace tickheap {

enum class TimerAction : std::uint8_t { add, adjust, cancel, fire };

/// What a queue tells its observer. A timer that is replaced or cleared is reported as cancelled.
template <class TimePoint>
struct TimerEvent {
  TimerAction action;
  TimerKind kind;
  std::uint64_t id;
  TimePoint deadline;
  /// For `fire`: how far the tick's time was past the deadline. Zero if fired by hand.
  typename TimePoint::duration lateness;
};

/// The default observer. With it, no event is even built.
struct NoObserver {};

}  // namespace tickheap
