// Takes one measurement of one contender, and prints it as JSON. bench/timer_plan.py decides what
// to measure, and starts a fresh process each time so that no contender inherits another's heap.

#include <iostream>

#include <CLI/CLI.hpp>

#include "timer/traps.hpp"
#include "timers/measure.hpp"

namespace bench {
namespace {

Figures run_trap(const tickheap::testing::traps::Trap& trap, const Setup& setup) {
  const std::size_t bytes_before = allocated_bytes();
  tickheap::TimerQueue timers;
  const Nanos start = stopwatch();
  const auto operations = trap.run(timers, timers.now(), setup.timers);
  return {{"ns_per_op", real((stopwatch() - start).count()) / real(operations)},
          {"bytes_per_timer", real(allocated_bytes() - bytes_before) / setup.timers}};
}

Registry make_registry() {
  Registry registry;
  register_ours(registry);
  register_faces(registry);
  register_peers(registry);
  register_classics(registry);
  for (const auto& trap : tickheap::testing::traps::all) {
    registry[trap.name]["trap"] = [&trap](const Setup& setup) { return run_trap(trap, setup); };
  }
  return registry;
}

int run(int argc, char** argv) {
  const Registry registry = make_registry();
  std::string kind;
  std::string contender;
  Setup setup;
  ClockMode clock = ClockMode::simulated;
  using enum Workload;
  const std::map<std::string, Workload> workloads{
      {"keepalive", keepalive}, {"phases", phases}, {"rpc", rpc},
      {"scatter", scatter},     {"expire", expire}, {"burst", burst}};
  const std::map<std::string, ClockMode> clocks{{"real", ClockMode::real},
                                                {"simulated", ClockMode::simulated},
                                                {"skipping", ClockMode::skipping}};
  CLI::App app("Takes one timer measurement");
  app.add_option("kind", kind, "throughput, check, pauses, lateness, idle or trap")->required();
  app.add_option("contender", contender)->required()->check(CLI::IsMember(registry));
  app.add_option("--timers", setup.timers)->required()->check(CLI::PositiveNumber);
  app.add_option("--workload", setup.workload)->transform(CLI::CheckedTransformer(workloads));
  app.add_option("--operations", setup.operations);
  app.add_option("--seed", setup.seed);
  app.add_option("--threads", setup.threads)->check(CLI::Range(1, 2));
  app.add_option("--clock", clock)->transform(CLI::CheckedTransformer(clocks));
  CLI11_PARSE(app, argc, argv);

  std::thread([] {}).join();  // glibc's locks are cheaper until a process has had a second thread
  set_clock_mode(clock);
  print_json(registry.at(contender).at(kind)(setup));
  return 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  return bench::run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
