#include <climits>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "timer/fixture.hpp"

namespace tickheap::testing {
namespace {

using Queue = QueueTest;

TEST_F(Queue, IsEmptyAtFirst) {
  EXPECT_EQ(timers.poll_timeout(), -1);
  EXPECT_EQ(timers.next_deadline(), std::nullopt);
  EXPECT_EQ(timers.tick(), 0U);
  EXPECT_FALSE(timers.adjust(1, 1s) || timers.cancel(1) || timers.fire(1) || timers.contains(1));
}

TEST_F(Queue, FiresByDeadlineWhenEachAddIsTheEarliest) {
  timers.add(1, 30ms, note('c'));
  timers.add(2, 20ms, note('b'));
  timers.add(3, 10ms, note('a'));
  EXPECT_EQ(advance(30ms), 3U);
  EXPECT_EQ(fired, "abc");
  EXPECT_TRUE(timers.empty());
}

TEST_F(Queue, AdjustingEarlierMovesATimerAhead) {
  timers.add(1, 100ms, note('A'));
  timers.add(2, 200ms, note('B'));
  EXPECT_EQ(timers.poll_timeout(), 100);
  EXPECT_TRUE(timers.adjust(2, 10ms));
  EXPECT_EQ(timers.poll_timeout(), 10);
  advance(100ms);
  EXPECT_EQ(fired, "BA");
}

TEST_F(Queue, RoundsTheWaitUpAndNeverFiresEarly) {
  timers.add(1, 400us, note('a'));
  EXPECT_EQ(timers.poll_timeout(), 1);
  EXPECT_EQ(advance(400us - 1ns), 0U);
  EXPECT_EQ(timers.poll_timeout(), 1);
  EXPECT_EQ(advance(1ns), 1U);
}

TEST_F(Queue, WaitsZeroForADeadlineThatHasPassed) {
  timers.add(1, 5ms, note('a'));
  timers.clock().advance(6ms);
  EXPECT_EQ(timers.poll_timeout(), 0);
}

TEST_F(Queue, SaturatesHugeDelaysAndTreatsNonsenseAsDue) {
  using Seconds = std::chrono::duration<double>;
  timers.add(1, std::chrono::hours::max(), note('x'));
  timers.add(2, Seconds(1e300), note('x'));
  timers.add(3, Time::max(), note('x'));
  timers.add(4, std::chrono::duration<std::uint64_t>(~std::uint64_t{0}), note('x'));
  timers.add(5, std::chrono::time_point<std::chrono::steady_clock, std::chrono::hours>::max(),
             note('x'));
  for (int id = 1; id <= 5; ++id) EXPECT_EQ(timers.deadline(id), Time::max());
  EXPECT_EQ(timers.poll_timeout(), INT_MAX);
  EXPECT_EQ(timers.poll_timeout(Time::min()), INT_MAX);

  timers.add(6, Seconds(std::nan("")), note('c'));
  timers.add(7, -1s, note('b'));
  timers.add(8, std::chrono::hours::min(), note('a'));
  timers.tick();
  EXPECT_EQ(fired, "abc");
  EXPECT_EQ(timers.tick(Time::max()), 5U);
}

TEST_F(Queue, RoundsDelaysFinerThanTheClockUp) {
  timers.add(1, std::chrono::duration<long, std::pico>(1001), nullptr);
  timers.add(2, std::chrono::duration<int, std::ratio<1, 60>>(1), nullptr);
  timers.add(3, std::chrono::duration<double>(0.01), nullptr);
  EXPECT_EQ(timers.deadline(1), start + 2ns);
  EXPECT_EQ(timers.deadline(2), start + 16'666'667ns);
  EXPECT_EQ(timers.deadline(3), start + 10ms);
}

TEST_F(Queue, CountsADelayFromTheCallAndNotFromTheTick) {
  timers.add(1, 0s, [&] {
    timers.clock().advance(1s);
    timers.add(2, 50ms, nullptr);
  });
  timers.tick();
  EXPECT_EQ(timers.poll_timeout(), 50);
}

TEST_F(Queue, FiresTiesInTheOrderOfTheirLastArming) {
  for (const char name : {'A', 'B', 'C'}) timers.add(name, start + 1s, note(name));
  timers.adjust('A', start + 1s);
  advance(1s);
  EXPECT_EQ(fired, "BCA");
}

TEST_F(Queue, LetsACallbackCancelOrPostponeTimersThatAreDue) {
  timers.add(1, 5ms, [&] {
    EXPECT_TRUE(timers.cancel(2));
    EXPECT_TRUE(timers.adjust(3, 1s));
    EXPECT_EQ(timers.size(), 1U);
  });
  timers.add(2, 5ms, note('x'));
  timers.add(3, 5ms, note('c'));
  EXPECT_EQ(advance(5ms), 1U);
  EXPECT_EQ(advance(1s), 1U);
  EXPECT_EQ(fired, "c");
}

TEST_F(Queue, KeepsAClosureAliveWhileItReplacesItselfAndMovesTheStorage) {
  timers.add(1, 5ms, [this, name = std::make_unique<char>('a')] {
    timers.add(1, 1s, note('c'));
    for (int id = 10; id < 20'000; ++id) timers.add(id, 1h, nullptr);
    timers.shrink_to_fit();
    fired += *name;
  });
  timers.add(2, 5ms, note('b'));
  advance(5ms);
  advance(1s);
  EXPECT_EQ(fired, "abc");
}

TEST_F(Queue, LetsACallbackClearIt) {
  timers.add(1, 1ms, [this, name = std::make_unique<char>('a')] {
    timers.clear();
    timers.add(3, 0s, note('c'));
    fired += *name;
  });
  timers.add(2, 1ms, note('x'));
  EXPECT_EQ(advance(1ms), 1U);
  EXPECT_EQ(timers.tick(), 1U);
  EXPECT_EQ(fired, "ac");
}

TEST_F(Queue, IgnoresATickFromACallback) {
  timers.add(1, 1ms, [&] { EXPECT_EQ(timers.tick(), 0U); });
  timers.add(2, 1ms, note('b'));
  EXPECT_EQ(advance(1ms), 2U);
}

TEST_F(Queue, RunsATimerThatRearmsWithNoDelayOncePerTickAndHoldsBackNoOther) {
  std::function<void()> again = [&] {
    fired += 'a';
    timers.add(1, Time::min(), again);
    EXPECT_EQ(timers.next_deadline(), Time::min());
  };
  timers.add(1, 0s, again);
  timers.add(2, 1ms, note('b'));
  advance(1ms);
  EXPECT_EQ(timers.poll_timeout(), 0);
  timers.tick();
  EXPECT_EQ(fired, "aba");
}

TEST_F(Queue, PassesAnExceptionOnAndRunsTheOthersNextTick) {
  timers.add(1, 1ms, [] { throw std::runtime_error("no"); });
  timers.add(2, 1ms, note('b'));
  EXPECT_THROW(advance(1ms), std::runtime_error);
  EXPECT_FALSE(timers.contains(1));
  EXPECT_EQ(timers.poll_timeout(), 0);
  EXPECT_EQ(timers.tick(), 1U);
}

TEST_F(Queue, KeepsToABudget) {
  for (const char name : {'a', 'b', 'c'}) timers.add(name, 1ms, note(name));
  EXPECT_EQ(timers.tick(start + 1s, 2), 2U);
  EXPECT_EQ(timers.poll_timeout(start + 1s), 0);
  EXPECT_EQ(timers.tick(start + 1s, 2), 1U);
  EXPECT_EQ(fired, "abc");
}

TEST_F(Queue, DestroysCapturesAtOnceWhenCancelledOrReplaced) {
  const auto connection = std::make_shared<int>();
  timers.add(1, 1h, [connection] {});
  timers.add(2, 1h, [connection] {});
  timers.cancel(1);
  EXPECT_EQ(connection.use_count(), 2);
  timers.add(2, 1h, nullptr);
  EXPECT_EQ(connection.use_count(), 1);
}

TEST_F(Queue, LetsDestructorsOfCapturesCallIt) {
  const auto arming = [&](int id) {
    return [guard = on_destruction([this, id] { timers.add(id, 1ms, note('d')); })] {};
  };
  timers.add(1, 1h, arming(1));
  timers.cancel(1);
  EXPECT_TRUE(timers.contains(1));
  timers.add(2, 1h, arming(100'000));
  timers.add(2, 1h, arming(3));
  EXPECT_TRUE(timers.contains(100'000));
  timers.clear();
  EXPECT_EQ(timers.size(), 1U);
  EXPECT_TRUE(timers.contains(3));
  timers.add(4, 1h, arming(5));  // and while the queue itself is destroyed
}

TEST_F(Queue, SurvivesCapturesWhoseEveryCopyCallsItOnDestruction) {
  struct Meddler {
    ManualQueue* queue;
    ~Meddler() { queue->cancel(0); }
    void operator()() const {}
  };
  for (int id = 1; id < 5'000; ++id) {
    timers.add(0, 1s, note('x'));
    timers.add(id, 1s, Meddler{&timers});
  }
  EXPECT_EQ(advance(1s), 4'999U);
  EXPECT_EQ(fired, "");
}

TEST_F(Queue, FiresByHand) {
  timers.add(1, 1h, [&] { fired += timers.fire(1) ? 'x' : 'a'; });
  EXPECT_TRUE(timers.fire(1));
  EXPECT_EQ(fired, "a");
}

TEST_F(Queue, KeepsIdsAndHandlesApart) {
  const TimerHandle first = timers.schedule(1ms, note('a'));
  for (const std::uint64_t id :
       {static_cast<std::uint64_t>(first), ~std::uint64_t{0}, std::uint64_t{1} << 63}) {
    timers.add(id, 2ms, note('b'));
  }
  advance(1ms);
  const TimerHandle second = timers.schedule(1h, note('x'));
  EXPECT_FALSE(timers.cancel(first) || timers.adjust(first, 1s) || timers.cancel(TimerHandle{}));
  EXPECT_TRUE(timers.cancel(second));
  advance(1h);
  EXPECT_EQ(fired, "abbb");
}

TEST_F(Queue, WakesAnIdleLoopOnlyAFewTimesPerTimer) {
  for (int id = 0; id < 1'000; ++id) timers.add(id, std::chrono::seconds(1 + id), note('x'));
  timers.tick();
  for (int id = 1; id < 1'000; ++id) timers.cancel(id);
  timers.adjust(0, 1h);
  int wakeups = 0;
  for (; !timers.empty(); ++wakeups) advance(std::chrono::milliseconds(timers.poll_timeout()));
  EXPECT_LE(wakeups, 40);
  EXPECT_EQ(timers.now(), start + 1h);
}

TEST(QueueClock, IsReadOnlyForDurations) {
  struct CountingClock : ManualClock {
    mutable int reads = 0;
    time_point now() const { return ++reads, ManualClock::now(); }
  };
  BasicTimerQueue<CountingClock> timers;
  timers.clock().reads = 0;
  timers.add(1, Time(1s), nullptr);
  timers.adjust(1, Time(2s));
  timers.poll_timeout(Time());
  timers.tick(Time());
  EXPECT_EQ(timers.clock().reads, 0);
  timers.adjust(1, 1s);
  EXPECT_EQ(timers.clock().reads, 1);
}

TEST(QueueClock, MayCountInMillisecondsAndIn32Bits) {
  struct Coarse {
    using time_point =
        std::chrono::time_point<Coarse, std::chrono::duration<std::int32_t, std::milli>>;
    static time_point now() { return {}; }
  };
  BasicTimerQueue<Coarse> timers;
  timers.add(1, 1500us, nullptr);
  timers.add(2, 1000h, nullptr);
  EXPECT_EQ(timers.poll_timeout(), 2);
  EXPECT_EQ(timers.deadline(2), Coarse::time_point::max());
  EXPECT_EQ(timers.tick(Coarse::time_point(1ms)), 0U);
  EXPECT_EQ(timers.tick(Coarse::time_point(2ms)), 1U);
}

TEST(QueueClock, IsSteadyByDefaultAndCanCountSuspendedTime) {
  static_assert(TimerQueue::time_point::clock::is_steady,
                "so a step of the wall clock moves no deadline");
  BasicTimerQueue<BootClock> timers;
  timers.add(1, 1h, nullptr);
  EXPECT_GE(BootClock::now().time_since_epoch() + 1ms,
            std::chrono::steady_clock::now().time_since_epoch() - 1s);
  EXPECT_EQ(timers.tick(), 0U);
  EXPECT_EQ(timers.tick(BootClock::now() + 1h), 1U);
}

}  // namespace
}  // namespace tickheap::testing
