#include <array>

#include <tickheap/periodic_timer.hpp>

#include "support/allocation.hpp"
#include "timer/fixture.hpp"
#include "timer/traps.hpp"

namespace tickheap::testing {
namespace {

using Memory = QueueTest;

TEST_F(Memory, AllocatesNothingInSteadyStateWithCapturesOf24Bytes) {
  const auto shared = std::make_shared<int>();
  const auto churn = [&] {
    for (int i = 0; i < 100'000; ++i) {
      const int id = i * 7919 % 1000;
      timers.add(id, std::chrono::milliseconds(i % 700), [shared, this] { fired.clear(); });
      if (i % 50 == 0) advance(1ms);
    }
  };
  timers.reserve(1000);
  churn();
  churn();
  const std::size_t before = allocation_count();
  churn();
  EXPECT_EQ(allocation_count(), before);
}

TEST_F(Memory, TakesAtMost64BytesPerTimer) {
  constexpr int count = 200'000;
  const auto before = allocated_bytes();
  timers.reserve(count);
  for (int id = 0; id < count; ++id) timers.add(id, 1s + id * 100us, note('x'));
  EXPECT_LE(allocated_bytes() - before, 64 * count);
}

TEST_F(Memory, IsGivenBackAfterAMillionTimersAndTheRestStayValid) {
  const auto before = allocated_bytes();
  std::vector<BasicTimer<ManualQueue>> kept;
  {
    std::vector<BasicTimer<ManualQueue>> objects;
    for (int id = 0; id < 900'000; ++id) timers.add(id, 1s, note('i'));
    while (objects.size() < 100'000) objects.emplace_back(timers, 2s, note('o'));
    for (int id = 0; id < 900'000; ++id) static_cast<void>(id % 18'000 != 0 && timers.cancel(id));
    for (std::size_t n = 0; n < objects.size(); n += 2'000) kept.push_back(std::move(objects[n]));
  }
  timers.shrink_to_fit();
  EXPECT_LT(allocated_bytes() - before, 64 << 10);
  EXPECT_TRUE(timers.cancel(18'000));
  EXPECT_TRUE(kept.back().cancel());
  advance(2s);
  EXPECT_EQ(fired, std::string(49, 'i') + std::string(49, 'o'));
}

TEST_F(Memory, StaysProportionalUnderPatternsThatHurtLazyTimers) {
  constexpr traps::Count count = 50'000;
  for (const traps::Trap& trap : traps::all) {
    const auto before = allocated_bytes();
    TimerQueue queue;
    trap.run(queue, queue.now(), count);
    EXPECT_LT(allocated_bytes() - before, 250 * count) << trap.name;
  }
}

TEST_F(Memory, DoesNotGrowWhileDeadlinesFlipAndTimePasses) {
  const auto flip = [&] {
    for (int round = 0; round < 20'000; ++round) {
      for (int id = 0; id < 5; ++id) timers.add(id, 3ms, nullptr);
      timers.poll_timeout();
      for (int id = 0; id < 5; ++id) timers.adjust(id, start + 100h);
      advance(5ms);
    }
  };
  flip();
  const auto before = allocated_bytes();
  flip();
  EXPECT_EQ(allocated_bytes(), before);
}

TEST_F(Memory, StopsOnlyThePeriodicTimerThatCannotBeArmedAgain) {
  std::size_t runs = 0;
  std::vector<BasicPeriodicTimer<ManualQueue>> all;
  for (int n = 1; n <= 300; ++n) {
    all.emplace_back(timers).start_at(1s, n * 1s, [&] { ++runs; });  // each to a bucket of its own
  }
  timers.clock().advance(1s);
  ASSERT_EQ(timers.tick(timers.now(), 1), 1U);
  {
    const FailAllocations failing(0);
    EXPECT_THROW(timers.tick(), std::bad_alloc);
  }
  timers.tick();
  EXPECT_EQ(runs, 299U);
  EXPECT_EQ(timers.size(), 299U);
}

TEST_F(Memory, RefusesAnImpossibleReserve) {
  timers.add(1, 1s, note('a'));
  EXPECT_THROW(timers.reserve(~std::size_t{0}), std::bad_alloc);
  EXPECT_THROW(timers.reserve(~std::size_t{0}, Ids::sparse), std::bad_alloc);
  EXPECT_THROW(timers.reserve(std::size_t{1} << 33), std::bad_alloc);
  EXPECT_EQ(advance(1s), 1U);
}

/// Retries `operation`, letting it allocate once more each time, so that every allocation fails
/// once.
template <class Operation, class Check>
int fail_at_each_allocation(Operation operation, Check after_failure) {
  for (int allowed = 0;; ++allowed) {
    try {
      const FailAllocations failing(static_cast<std::size_t>(allowed));
      operation();
      return allowed;
    } catch (const std::bad_alloc&) {
      after_failure();
    }
  }
}

TEST_F(Memory, LosesNothingWhereverAnAllocationFails) {
  constexpr int count = 6'000;
  std::vector<Time> order;
  order.reserve(count);
  std::vector<Time> deadlines(count);
  int failures = 0;
  const auto id_of = [](int n) { return n % 3 == 0 ? std::int64_t{n} << 30 : n; };
  for (int n = 0; n < count; ++n) {
    Time& deadline = deadlines[static_cast<std::size_t>(n)];
    deadline = start + traps::scattered(n, n % 2 == 0 ? 3ms : 100s);
    const auto large = [&order, &deadline, padding = std::array<Time::duration, 5>()] {
      order.push_back(deadline + padding[0]);
    };
    failures += fail_at_each_allocation([&] { timers.add(id_of(n), start + 1h, large); },
                                        [&] { ASSERT_EQ(timers.size(), n); });
    failures += fail_at_each_allocation([&] { timers.adjust(id_of(n), deadline); },
                                        [&] { ASSERT_EQ(timers.deadline(id_of(n)), start + 1h); });
  }
  EXPECT_GT(failures, count);
  const auto all_are_there = [&] { ASSERT_EQ(timers.size() + order.size(), count); };
  EXPECT_GT(fail_at_each_allocation([&] { timers.shrink_to_fit(); }, all_are_there), 0);
  fail_at_each_allocation([&] { timers.next_deadline(); }, all_are_there);
  while (!timers.empty()) fail_at_each_allocation([&] { advance(700ms); }, all_are_there);
  std::sort(deadlines.begin(), deadlines.end());
  EXPECT_EQ(order, deadlines);
}

}  // namespace
}  // namespace tickheap::testing
