#include <random>

#include <gtest/gtest.h>

#include "timer/model_check.hpp"

namespace tickheap::testing {
namespace {

std::size_t check(std::uint64_t seed, Traffic traffic, unsigned operations) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  std::mt19937_64 random(seed);
  ModelCheck model(random, traffic);
  EXPECT_NO_THROW(for (unsigned n = 0; n < operations; n += traffic.ops_per_tick) model.turn());
  return model.fired();
}

TEST(Model, AgreesOnRandomShapesOfTraffic) {
  std::mt19937 random(1);
  const auto below = [&](unsigned bound) { return static_cast<unsigned>(random() % bound); };
  std::size_t fired = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Traffic traffic;
    traffic.ids = 1 + below(2U << below(12));
    traffic.delay_bits = 8 + below(54);
    traffic.step_bits = traffic.delay_bits - below(traffic.delay_bits / 3);
    traffic.coarse_bits = below(2) == 0 ? 0 : below(traffic.delay_bits);
    traffic.ops_per_tick = 1U << below(9);
    traffic.ask_for_earliest = below(2) == 0;
    fired += check(seed, traffic, 5'000);
  }
  EXPECT_GT(fired, 100'000U);
}

TEST(Model, AgreesWhileLargeBucketsAreSpread) {
  EXPECT_GT(check(1, {20'000, 30, 21, 0, 100, false}, 300'000), 10'000U);
}

TEST(Model, AgreesWhileStaleEntriesAreSwept) {
  EXPECT_GT(check(2, {300, 38, 12, 35, 50, false}, 300'000), 1'000U);
}

TEST(Model, AgreesOnCrowdsOfEqualDeadlines) {
  EXPECT_GT(check(3, {5'000, 24, 20, 22, 2'000, true}, 200'000), 10'000U);
}

}  // namespace
}  // namespace tickheap::testing
