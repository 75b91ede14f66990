#include <optional>
#include <set>
#include <stdexcept>

#include <tickheap/guarded.hpp>
#include <tickheap/periodic_timer.hpp>
#include <tickheap/timer_counters.hpp>

#include "timer/fixture.hpp"

namespace tickheap::testing {
namespace {

using ManualTimer = BasicTimer<ManualQueue>;
using ManualPeriodic = BasicPeriodicTimer<ManualQueue>;
using OwnedTimer = QueueTest;
using Periodic = QueueTest;
using Extras = QueueTest;

TEST_F(OwnedTimer, IsCancelledWhenDestroyedOrAssignedOver) {
  {
    const ManualTimer gone(timers, 1ms, note('x'));
  }
  ManualTimer replaced(timers, 1ms, note('x'));
  replaced = ManualTimer(timers, 1ms, note('a'));
  advance(1ms);
  EXPECT_EQ(fired, "a");
  EXPECT_FALSE(replaced.active() || replaced.adjust(1s));
}

TEST_F(OwnedTimer, KeepsItsPlaceWhenMovedAndCollidesWithNoId) {
  std::vector<ManualTimer> all;
  for (int n = 0; n < 300; ++n) {
    all.emplace_back(timers, 1ms, note('t'));
    timers.add(n, 1ms, note('i'));
  }
  EXPECT_EQ(advance(1ms), 600U);
  EXPECT_EQ(fired.find("tt"), std::string::npos);
}

TEST_F(OwnedTimer, MayBeDestroyedByItsOwnCallback) {
  auto timer = std::make_unique<ManualTimer>(timers);
  timer->start(1ms, [&timer, this, name = std::make_unique<char>('a')] {
    timer.reset();
    fired += *name;
  });
  advance(1ms);
  EXPECT_EQ(fired, "a");
}

TEST_F(OwnedTimer, MayBeCapturedByAnotherTimerWhileTheStorageMoves) {
  timers.add(0, 2ms, [inner = ManualTimer(timers, 3ms, note('x'))] {});
  timers.add(1, 2ms, [inner = ManualTimer(timers, 1ms, note('a'))] {});
  for (int id = 2; id < 10'000; ++id) timers.add(id, 1h, nullptr);
  advance(3ms);
  EXPECT_EQ(fired, "a");
}

TEST_F(OwnedTimer, MayOwnItselfThroughItsCallback) {
  auto timer = std::make_shared<ManualTimer>(timers);
  ManualTimer& alias = *timer;
  alias.start(1h, [self = std::move(timer)] {});
  EXPECT_TRUE(alias.cancel());
  EXPECT_TRUE(timers.empty());
}

TEST_F(OwnedTimer, StaysCancelledWhenACaptureRestartsItAsItIsDestroyed) {
  const auto destroy = [this](auto timer) {
    const auto restart = [this, raw = timer.get()](void* /*null*/) { raw->start(1s, note('!')); };
    timer->start(1s, [last = std::shared_ptr<void>(nullptr, restart)] {});
    timer.reset();
    EXPECT_TRUE(timers.empty());
  };
  destroy(std::make_unique<ManualTimer>(timers));
  destroy(std::make_unique<ManualPeriodic>(timers));
}

TEST_F(OwnedTimer, MayLeaveAStaleEntryInATableWithNoIds) {
  std::optional<ManualTimer> first(std::in_place, timers, 10ms, note('1'));
  const ManualTimer second(timers, 10ms, note('2'));
  timers.shrink_to_fit();
  first.reset();
  advance(10ms);
  EXPECT_EQ(fired, "2");
}

TEST_F(Periodic, DoesNotDriftWhenAlwaysALittleLate) {
  const ManualPeriodic timer(timers, 100ms, note('t'));
  timers.clock().advance(7ms);
  for (int n = 1; n <= 50; ++n) {
    ASSERT_EQ(timer.deadline(), start + n * 100ms);
    ASSERT_EQ(advance(100ms), 1U);
  }
}

TEST_F(Periodic, FollowsItsPolicyAfterMissingTenPeriods) {
  const ManualPeriodic skip(timers, 100ms, note('s'));
  const ManualPeriodic burst(timers, 100ms, note('b'), MissedTicks::burst);
  const ManualPeriodic delay(timers, 100ms, note('d'), MissedTicks::delay);
  EXPECT_EQ(advance(1030ms), 3U);
  while (timers.tick() > 0) {
  }
  EXPECT_EQ(fired, "sbdbbbbbbbbb");
  EXPECT_EQ(skip.deadline(), start + 1100ms);
  EXPECT_EQ(burst.deadline(), start + 1100ms);
  EXPECT_EQ(delay.deadline(), start + 1130ms);
}

TEST_F(Periodic, MayBeMovedRestartedAndDestroyedByItsCallback) {
  std::optional<ManualPeriodic> first(std::in_place, timers);
  std::optional<ManualPeriodic> second;
  first->start(1s, [&, name = std::make_unique<char>('a')] {
    if (first) {
      second.emplace(std::move(*first));
      first.reset();
    } else {
      second->start(5s, [&, other = std::make_unique<char>('b')] {
        second.reset();
        fired += *other;
      });
    }
    fired += *name;
  });
  for (int n = 0; n < 20; ++n) advance(1s);
  EXPECT_EQ(fired, "aab");
  EXPECT_TRUE(timers.empty());
}

TEST_F(Periodic, IsNotReenteredWhenItsCallbackFiresIt) {
  ManualPeriodic timer(timers);
  timer.start(1s, [&] {
    fired += 'a';
    timers.fire(timers.next_id().value());
    timer.start(1s, note('b'));
  });
  advance(1s);
  advance(1s);
  EXPECT_EQ(fired, "ab");
}

TEST_F(Periodic, KeepsItsCallbacksStateWhileTheStorageMovesUnderIt) {
  std::vector<ManualTimer> others;
  const ManualPeriodic plain(timers, 1s, [this, next = 'a']() mutable { fired += next++; });
  const ManualPeriodic owning(timers, 1s, [&, next = std::make_unique<char>('A')] {
    for (int n = 0; n < 100; ++n) others.emplace_back(timers, 1h, note('!'));
    timers.shrink_to_fit();
    fired += (*next)++;
  });
  for (int n = 0; n < 3; ++n) advance(1s);
  EXPECT_EQ(fired, "aAbBcC");
}

TEST_F(Periodic, LetsGoOfItsCapturesHoweverItEnds) {
  const auto token = std::make_shared<int>();
  ManualPeriodic timer(timers, 1s, [token] {});
  advance(1s);
  EXPECT_EQ(token.use_count(), 2);
  EXPECT_TRUE(timer.cancel());
  EXPECT_EQ(token.use_count(), 1);

  timer.start(1s, [this, token] { timers.clear(); });
  advance(1s);
  EXPECT_FALSE(timer.active());
  EXPECT_EQ(token.use_count(), 1);
}

TEST_F(Periodic, MayBeCancelledByAMovedFromCapture) {
  struct Capture {
    explicit Capture(Callback& action) : on_destruction(&action) {}
    Capture(const Capture&) noexcept = default;
    ~Capture() {
      if (const Callback once = std::move(*on_destruction)) once();
    }
    Callback* on_destruction;
  };
  Callback action;
  ManualPeriodic timer(timers, 1s, [this, capture = Capture(action)] { fired += '!'; });
  action = [&] { fired += timer.cancel() ? "cancelled" : "idle"; };
  advance(1s);
  advance(1s);
  EXPECT_EQ(fired, "cancelled");
}

TEST_F(Periodic, LeavesItsSlotFitForAOneOffTimer) {
  ManualPeriodic(timers, 1s, note('p')).cancel();
  const ManualTimer once(timers, 1s, note('o'));
  advance(1s);
  advance(1s);
  EXPECT_EQ(fired, "o");
}

TEST_F(Periodic, CountsFromAnAdjustedDeadlineWhenFiredByHand) {
  ManualPeriodic timer(timers, 1s, note('t'));
  const TimerId id = timers.next_id().value();
  timer.adjust(5s);
  timers.fire(id);
  EXPECT_EQ(timer.deadline(), start + 6s);
}

TEST_F(Periodic, StopsWhenItsCallbackThrows) {
  const ManualPeriodic timer(timers, 1s, [] { throw std::runtime_error("no"); });
  EXPECT_THROW(advance(1s), std::runtime_error);
  EXPECT_FALSE(timer.active());
}

TEST_F(Periodic, TakesANewPhaseFromAdjust) {
  ManualPeriodic timer(timers, 1s, note('t'));
  timer.adjust(300ms);
  advance(300ms);
  EXPECT_EQ(timer.deadline(), start + 1300ms);
}

TEST_F(Extras, AGuardedCallbackRunsOnlyWhileItsObjectLives) {
  struct Counter {
    int count = 0;
    void bump() { ++count; }
  };
  const auto alive = std::make_shared<Counter>();
  timers.add(1, 1ms, guarded(alive, &Counter::bump));
  timers.add(2, 1ms, guarded(std::make_shared<Counter>(), note('x')));
  advance(1ms);
  EXPECT_EQ(alive->count, 1);
  EXPECT_EQ(fired, "");
}

TEST_F(Extras, SlackSharesWakeupsAndIsNeverEarly) {
  std::set<Time> wakeups;
  for (int id = 0; id < 1'000; ++id) {
    timers.add(id, with_slack(id * 1ms, 100ms), nullptr);
    const Time deadline = timers.deadline(id).value();
    ASSERT_GE(deadline, start + id * 1ms);
    ASSERT_LE(deadline, start + id * 1ms + 100ms);
    wakeups.insert(deadline);
  }
  EXPECT_LE(wakeups.size(), 16U);
  timers.add(0, with_slack(Time::max(), 1h), nullptr);
  EXPECT_EQ(timers.deadline(0), Time::max());
}

TEST(Observer, HearsOfEveryChangeWithItsIdAndDeadline) {
  std::vector<std::tuple<TimerAction, std::uint64_t, Time>> events;
  const auto record = [&](const TimerEvent<Time>& event) {
    events.emplace_back(event.action, event.id, event.deadline);
  };
  BasicTimerQueue timers(ManualClock(), record);
  timers.add(1, 1s, nullptr);
  timers.adjust(1, 2s);
  timers.add(1ULL << 50, 3s, nullptr);
  timers.cancel(1ULL << 50);
  timers.tick(Time(2s));
  const decltype(events) expected{{TimerAction::add, 1, Time(1s)},
                                  {TimerAction::adjust, 1, Time(2s)},
                                  {TimerAction::add, 1ULL << 50, Time(3s)},
                                  {TimerAction::cancel, 1ULL << 50, Time(3s)},
                                  {TimerAction::fire, 1, Time(2s)}};
  EXPECT_EQ(events, expected);
}

TEST(Observer, CanCountAndMeasureLateness) {
  BasicTimerQueue<ManualClock, TimerCounters> timers;
  for (int id = 0; id < 100; ++id) timers.add(id, id == 0 ? 0us : 1000us, nullptr);
  timers.add(1, 1000us, nullptr);
  timers.tick(Time(1010us));
  const TimerCounters& counters = timers.observer();
  EXPECT_EQ(std::tuple(counters.added, counters.cancelled, counters.fired),
            std::tuple(101, 1, 100));
  EXPECT_EQ(counters.max_lateness, 1010us);
  EXPECT_GE(counters.lateness_quantile(0.5), 10us);
  EXPECT_LT(counters.lateness_quantile(0.5), 20us);
  EXPECT_EQ(counters.lateness_quantile(1), 1010us);
}

}  // namespace
}  // namespace tickheap::testing
