#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include <gtest/gtest.h>
#include <tickheap/clocks.hpp>
#include <tickheap/timer_queue.hpp>

namespace tickheap::testing {

using namespace std::chrono_literals;

using ManualQueue = BasicTimerQueue<ManualClock>;
using Time = ManualClock::time_point;

/// A queue on the manual clock, and a record of what has fired.
class QueueTest : public ::testing::Test {
 protected:
  auto note(char name) {
    return [this, name] { fired += name; };
  }

  template <class Step>
  std::size_t advance(Step step) {
    timers.clock().advance(step);
    return timers.tick();
  }

  const Time start{1000h};
  std::string fired;
  ManualQueue timers{ManualClock(start)};
};

/// A capture that runs `action` when it is destroyed.
inline std::shared_ptr<void> on_destruction(std::function<void()> action) {
  return {nullptr, [action = std::move(action)](void*) { action(); }};
}

}  // namespace tickheap::testing
