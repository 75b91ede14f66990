#include <atomic>
#include <future>
#include <random>

#include <tickheap/timer_thread.hpp>

#include "support/allocation.hpp"
#include "timer/fixture.hpp"

namespace tickheap::testing {
namespace {

using ManualConcurrent = BasicConcurrentTimerQueue<ManualClock>;

TEST(Threads, TheDriverIsWokenOnlyWhenItWouldOversleep) {
  int wakes = 0;
  ManualConcurrent timers([&] { ++wakes; });
  timers.add(1, 1s, nullptr);
  EXPECT_EQ(wakes, 1);
  EXPECT_EQ(timers.poll_timeout(), 1000);
  timers.add(2, 2s, nullptr);
  EXPECT_EQ(wakes, 1);
  timers.adjust(2, 10ms);
  timers.add(3, 5ms, nullptr);
  EXPECT_EQ(wakes, 2);
  EXPECT_EQ(timers.poll_timeout(), 5);
}

TEST(Threads, CallbacksRunAndAreDestroyedWithNoLockHeld) {
  ManualConcurrent timers;
  int calls = 0;
  const auto reentrant = [&] {
    return [&timers, guard = on_destruction([&] { calls += timers.contains(9) ? 0 : 1; })] {
      timers.cancel(9);
    };
  };
  for (int id = 0; id < 5; ++id) timers.add(id, id * 1s, reentrant());
  timers.tick();
  timers.cancel(1);
  timers.cancel_and_wait(2);
  timers.add(3, 1s, nullptr);
  timers.clear();
  EXPECT_EQ(calls, 5);
}

TEST(Threads, ACallbackThatCouldNotBeAddedIsDestroyedWithNoLockHeld) {
  ManualConcurrent timers;
  std::optional<bool> was_empty;
  Callback callback = [guard = on_destruction([&] { was_empty = timers.empty(); })] {};
  const auto add = [&] {
    const FailAllocations failure(0);
    timers.add(1'000, 1s, std::move(callback));
  };
  EXPECT_THROW(add(), std::bad_alloc);
  EXPECT_EQ(was_empty, true);
}

TEST(Threads, CancelNeverBlocksAndCancelAndWaitBeatsARearm) {
  std::promise<void> running;
  std::promise<void> release;
  std::atomic<bool> destroyed = false;
  TimerThread timers;
  timers.add(1, 0s, [&, guard = on_destruction([&] { destroyed = true; })] {
    running.set_value();
    release.get_future().wait();
    timers.add(1, 1h, [] { ADD_FAILURE() << "the re-arm won"; });
  });
  running.get_future().wait();
  EXPECT_FALSE(timers.cancel(1));

  auto waited =
      std::async(std::launch::async, [&] { return timers.cancel_and_wait(1) && destroyed; });
  EXPECT_EQ(waited.wait_for(30ms), std::future_status::timeout);
  release.set_value();
  EXPECT_TRUE(waited.get());
  EXPECT_TRUE(timers.empty());
}

TEST(Threads, CancelAndWaitStopsATimerThatKeepsRearmingWithNoDelay) {
  std::atomic<int> runs = 0;
  std::function<void()> again;
  TimerThread timers;
  again = [&] {
    timers.add(1, 0s, std::ref(again));
    ++runs;
  };
  for (int round = 0; round < 100; ++round) {
    const int before = runs;
    timers.add(1, 0s, std::ref(again));
    while (runs == before) std::this_thread::yield();
    ASSERT_TRUE(timers.cancel_and_wait(1));
    ASSERT_TRUE(timers.empty());
  }
}

TEST(Threads, CancelAndWaitFromTheCallbackItselfDoesNotDeadlock) {
  ManualConcurrent timers;
  timers.add(1, 0s, [&] {
    timers.add(1, 0s, nullptr);
    EXPECT_TRUE(timers.cancel_and_wait(1));
  });
  EXPECT_EQ(timers.tick(), 1U);
  EXPECT_TRUE(timers.empty());
}

TEST(Threads, AThrowingCallbackLeavesTheQueueUsable) {
  ManualConcurrent timers;
  timers.add(1, 0s, [] { throw std::runtime_error("no"); });
  timers.add(2, 0s, nullptr);
  EXPECT_THROW(timers.tick(), std::runtime_error);
  EXPECT_EQ(timers.tick(), 1U);
}

TEST(Threads, ASleepingThreadWakesForAnEarlierTimer) {
  std::promise<Time> fired;
  TimerThread timers;
  timers.add(1, 1h, nullptr);
  std::this_thread::sleep_for(10ms);
  const Time deadline = timers.now() + 5ms;
  timers.schedule(deadline, [&] { fired.set_value(timers.now()); });
  auto when = fired.get_future();
  ASSERT_EQ(when.wait_for(10s), std::future_status::ready);
  EXPECT_GE(when.get(), deadline);
}

TEST(Threads, EachTimerEitherFiresOrIsCancelled) {
  constexpr int per_thread = 5'000;
  std::atomic<int> ended = 0;
  TimerThread timers;
  const auto work = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int n = 0; n < per_thread; ++n) {
      const TimerHandle handle = timers.schedule(random() % 300 * 1us, [&] { ++ended; });
      if (random() % 2 == 0) timers.adjust(handle, 0s);
      if (random() % 2 == 0 && timers.cancel_and_wait(handle)) ++ended;
    }
  };
  std::thread other(work, 1);
  work(2);
  other.join();
  std::promise<void> last;
  timers.schedule(1ms, [&] { last.set_value(); });
  last.get_future().wait();
  EXPECT_EQ(ended, 2 * per_thread);
}

}  // namespace
}  // namespace tickheap::testing
