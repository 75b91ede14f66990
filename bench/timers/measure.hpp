#pragma once

// What can be measured of a contender. Each measurement is a flat record of numbers.

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "figures.hpp"
#include "memory.hpp"
#include "timers/checked.hpp"
#include "timers/workload.hpp"

namespace bench {

using Measurement = std::function<Figures(const Setup&)>;

/// Measurements by contender, and then by kind.
using Registry = std::map<std::string, std::map<std::string, Measurement>>;

void register_ours(Registry& registry);
void register_faces(Registry& registry);
void register_peers(Registry& registry);
void register_libev(Registry& registry);
void register_classics(Registry& registry);

template <class Number>
double real(Number number) {
  return static_cast<double>(number);
}

/// Calls `use` with the workload as a compile-time constant.
template <class Use>
Figures with_workload(Workload workload, Use use) {
  using enum Workload;
  switch (workload) {
    case keepalive: return use(std::integral_constant<Workload, keepalive>());
    case phases: return use(std::integral_constant<Workload, phases>());
    case rpc: return use(std::integral_constant<Workload, rpc>());
    case scatter: return use(std::integral_constant<Workload, scatter>());
    case expire: return use(std::integral_constant<Workload, expire>());
    case burst: return use(std::integral_constant<Workload, burst>());
  }
  return {};
}

template <class Contender>
Figures throughput(const Setup& setup) {
  return with_workload(setup.workload, [&](auto workload) {
    std::atomic<std::size_t> total_fired = 0;
    const std::size_t bytes_before = allocated_bytes();
    const auto contender = std::make_unique<Contender>(setup);
    const std::size_t bytes_without_drivers = allocated_bytes();
    std::vector<Driver<workload(), Contender>> drivers;
    drivers.reserve(setup.threads);
    for (unsigned n = 0; n < setup.threads; ++n)
      drivers.emplace_back(*contender, setup, n, total_fired);
    const std::size_t driver_bytes = allocated_bytes() - bytes_without_drivers;
    for (auto& driver : drivers) {
      if (workload() != Workload::burst) driver.fill([] {});
    }

    const std::size_t allocations_before = allocations();
    const Nanos start = stopwatch();
    std::size_t helper_operations = 0;
    std::jthread helper;
    if (setup.threads > 1) {
      helper = std::jthread([&] { helper_operations = drivers.back().run([](bool) {}); });
    }
    const std::size_t own_operations = drivers.front().run([](bool) {});
    if (helper.joinable()) helper.join();
    const Nanos elapsed = stopwatch() - start;
    const std::size_t allocated = allocations() - allocations_before;
    const std::size_t bytes = allocated_bytes() - bytes_before - driver_bytes;

    const double operations = real(own_operations + helper_operations);
    return Figures{{"ns_per_op", real(elapsed.count()) / operations},
                   {"fired_per_op", real(total_fired.load()) / operations},
                   {"allocations_per_op", real(allocated) / real(own_operations)},
                   {"bytes_per_timer", real(bytes) / setup.timers}};
  });
}

/// The longest turn and the longest add. The run is repeated exactly, and each step keeps its
/// shortest time, which removes interruptions by the machine but no pause of the contender's own.
template <class Contender>
Figures pauses(const Setup& setup) {
  struct Laps {
    std::vector<Nanos> shortest;
    std::size_t next = 0;
    Nanos last{};

    void lap(bool counts) {
      const Nanos taken = counts ? stopwatch() - last : Nanos();
      if (next == shortest.size()) shortest.push_back(taken);
      shortest[next] = std::min(shortest[next], taken);
      ++next;
      last = stopwatch();
    }

    double longest_ms() const { return real(std::ranges::max(shortest).count()) / 1e6; }
  };

  return with_workload(setup.workload, [&](auto workload) {
    Laps adds;
    Laps turns;
    const Time start = skip({});
    for (int repeat = 0; repeat < 2; ++repeat) {
      skip(start - skip({}));
      std::atomic<std::size_t> total_fired = 0;
      const auto contender = std::make_unique<Contender>(setup);
      Driver<workload(), Contender> driver(*contender, setup, 0, total_fired);
      adds.next = turns.next = 0;
      adds.lap(false);
      if (workload() != Workload::burst) driver.fill([&] { adds.lap(true); });
      turns.lap(false);
      driver.run([&](bool is_turn) { turns.lap(is_turn); });
    }
    return Figures{{"longest_turn_ms", turns.longest_ms()}, {"longest_add_ms", adds.longest_ms()}};
  });
}

/// On the real clock: arms timers for `timeouts`, and sleeps until `wanted` of them have fired.
template <class Contender>
Figures sleep_through(const std::vector<Nanos>& timeouts, std::size_t wanted) {
  Setup setup{Workload::scatter, static_cast<Id>(timeouts.size())};
  const auto contender = std::make_unique<Contender>(setup);
  std::vector<Time> deadlines;
  for (Id id = 0; id < setup.timers; ++id) {
    // The time is read first, so whatever the contender reads is no earlier.
    const Time now = std::chrono::steady_clock::now();
    if constexpr (requires { contender->update_time(); }) contender->update_time();
    contender->add(id, now, timeouts[id]);
    deadlines.push_back(now + timeouts[id]);
  }
  std::vector<Id> ids(setup.timers);
  std::vector<double> late_us;
  const std::size_t wakeups_before = wakeups();
  while (late_us.size() < wanted) {
    next_fired = ids.data();
    contender->wait();
    const Time now = std::chrono::steady_clock::now();
    for (const Id* id = ids.data(); id != next_fired; ++id) {
      late_us.push_back(real((now - deadlines[*id]).count()) / 1e3);
    }
  }
  std::ranges::sort(late_us);
  return {{"median_us", late_us[late_us.size() / 2]},
          {"p99_us", late_us[late_us.size() * 99 / 100]},
          {"early", real(std::ranges::count_if(late_us, [](double late) { return late < 0; }))},
          {"wakeups", real(wakeups() - wakeups_before)}};
}

/// Timeouts in whole milliseconds, which every contender can express, one timer for every 2 ms.
template <class Contender>
Figures lateness(const Setup& setup) {
  Random random(setup.seed);
  std::vector<Nanos> timeouts(setup.timers);
  for (Nanos& timeout : timeouts) {
    timeout = std::chrono::milliseconds(10 + random.below(2 * std::uint64_t{setup.timers}));
  }
  return sleep_through<Contender>(timeouts, timeouts.size());
}

/// One timer a second away, and all others a minute or more.
template <class Contender>
Figures idle(const Setup& setup) {
  std::vector<Nanos> timeouts{std::chrono::seconds(1)};
  for (Id id = 1; id < setup.timers; ++id)
    timeouts.emplace_back(std::chrono::milliseconds(60'000 + id));
  return sleep_through<Contender>(timeouts, 1);
}

enum class Also : std::uint8_t { nothing, pauses };

template <class Contender, Also also = Also::nothing>
void enter(Registry& registry, const std::string& name) {
  auto& measurements = registry[name];
  measurements["throughput"] = throughput<Contender>;
  measurements["check"] = [](const Setup& setup) {
    Checked::make_next = Checked::make<Contender>;
    return throughput<Checked>(setup);
  };
  if constexpr (also == Also::pauses) measurements["pauses"] = pauses<Contender>;
  if constexpr (requires(Contender& contender) { contender.wait(); }) {
    measurements["lateness"] = lateness<Contender>;
    measurements["idle"] = idle<Contender>;
  }
}

}  // namespace bench
