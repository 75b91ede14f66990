#include "loop/lane.hpp"

#include <array>
#include <string>
#include <thread>

#include <gtest/gtest.h>

namespace tickheap::detail {
namespace {

using namespace std::chrono_literals;

/// Notes its name each time that it is served, and joins again.
struct Waiter : ListLink {
  static void serve(ListLink& link) {
    auto& self = static_cast<Waiter&>(link);
    *self.served += self.name;
    std::this_thread::sleep_for(self.cost);
    self.lane->join(self);
  }

  Lane* lane = nullptr;
  std::string* served = nullptr;
  char name = 0;
  Duration cost{};
};

class LaneTest : public ::testing::Test {
 protected:
  void fill(Duration cost) {
    for (std::size_t i = 0; i < waiters.size(); ++i) {
      waiters[i].lane = &lane;
      waiters[i].served = &served;
      waiters[i].name = names[i];
      waiters[i].cost = cost;
      lane.join(waiters[i]);
    }
  }

  const std::string names = "abcdefghijklmnopqrstuvwxyz";
  std::string served;
  EventLoop loop;
  Lane lane{loop, Waiter::serve};
  std::array<Waiter, 26> waiters;
};

TEST_F(LaneTest, ServesInOrderAndYieldsHoweverLongItHasWaited) {
  fill(10ms);
  std::this_thread::sleep_for(100ms);
  loop.run_once();
  EXPECT_EQ(served, "a");
  for (int turn = 0; turn < 28; ++turn) loop.run_once();
  EXPECT_EQ(served, names + "abc");
}

TEST_F(LaneTest, ServesEachAtMostOnceATurn) {
  fill(0ms);
  loop.run_once();
  EXPECT_TRUE(!served.empty() && names.starts_with(served)) << served;
}

}  // namespace
}  // namespace tickheap::detail
