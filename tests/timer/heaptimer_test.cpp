// Built against the generated single header, with no other include path.

#include "heaptimer.h"

#include <string>
#include <thread>

#include <gtest/gtest.h>

/// Defined in a second translation unit.
void arm_elsewhere(HeapTimer& timer, int id, int timeout_ms, const TimeoutCallBack& callback);

namespace {

class DropIn : public ::testing::Test {
 protected:
  void note(char name) { fired += name; }
  // NOLINTNEXTLINE(*-avoid-bind): this is how its users write callbacks
  auto noting(char name) { return std::bind(&DropIn::note, this, name); }

  HeapTimer timer;
  std::string fired;
};

TEST_F(DropIn, WorksAcrossTranslationUnitsAndIsNeverEarly) {
  const TimeStamp start = Clock::now();
  arm_elsewhere(timer, 3, 5, noting('a'));
  for (int wait = 0; wait != -1; wait = timer.GetNextTick()) std::this_thread::sleep_for(MS(wait));
  EXPECT_EQ(fired, "a");
  EXPECT_GE(Clock::now() - start, MS(5));
}

TEST_F(DropIn, GivesTheExactWaitAfterAnAdjustEitherWay) {
  timer.add(1, 100'000, noting('a'));
  timer.AddTimer(2, 200'000, noting('b'));
  timer.adjust(2, 50'000);
  EXPECT_NEAR(timer.GetNextTick(), 45'000, 5'000);
  timer.AdjustTimer(2, 300'000);
  EXPECT_NEAR(timer.GetNextTick(), 95'000, 5'000);
}

TEST_F(DropIn, IgnoresUnknownIdsAndAnEmptyHeap) {
  timer.adjust(1, 0);
  timer.DelTimer(1);
  timer.doWork(1);
  timer.pop();
  EXPECT_EQ(timer.GetNextTick(), -1);
}

TEST_F(DropIn, AcceptsEveryKindOfEmptyCallback) {
  timer.add(1, 0, nullptr);
  timer.add(2, 0, {});
  timer.add(3, 0, TimeoutCallBack());
  timer.add(-4, 0, static_cast<void (*)()>(nullptr));
  EXPECT_EQ(timer.GetNextTick(), -1);
}

TEST_F(DropIn, DropsWithoutFiring) {
  for (const char name : {'a', 'b', 'c', 'd'}) timer.add(name, -'z' + name, noting(name));
  timer.Pop();
  timer.DelTimer('c');
  timer.Tick();
  timer.add(1, 0, noting('x'));
  timer.clear();
  timer.tick();
  EXPECT_EQ(fired, "bd");
}

TEST_F(DropIn, LetsACallbackCallDoWorkAndRearm) {
  timer.add(1, 60'000, [&] {
    timer.doWork(1);
    timer.add(1, 0, noting('b'));
    note('a');
  });
  timer.doWork(1);
  timer.tick();
  EXPECT_EQ(fired, "ab");
}

}  // namespace
