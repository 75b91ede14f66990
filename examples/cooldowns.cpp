// A game's skill cooldowns, and a test of them that moves the clock instead of waiting.

#include <cstdint>
#include <iostream>

#include <tickheap/clocks.hpp>
#include <tickheap/timer_queue.hpp>

using namespace std::chrono_literals;

template <class Clock>
class Cooldowns {
 public:
  /// Returns false if the skill is still cooling down.
  bool cast(std::uint32_t player, std::uint32_t skill, std::chrono::milliseconds cooldown) {
    if (timers.contains(id(player, skill))) return false;
    timers.add(id(player, skill), cooldown,
               [=] { std::cout << "player " << player << ": skill " << skill << " is ready\n"; });
    return true;
  }

  void hasten(std::uint32_t player, std::uint32_t skill, std::chrono::milliseconds by) {
    if (const auto due = timers.deadline(id(player, skill)))
      timers.adjust(id(player, skill), *due - by);
  }

  tickheap::BasicTimerQueue<Clock> timers;  // the game ticks this once a frame

 private:
  static std::uint64_t id(std::uint32_t player, std::uint32_t skill) {
    return std::uint64_t{player} << 32 | skill;
  }
};

int main() {
  Cooldowns<tickheap::ManualClock> game;
  const auto cast_after = [&](std::chrono::milliseconds wait) {
    game.timers.clock().advance(wait);
    game.timers.tick();
    return game.cast(7, 1, 90s);
  };
  bool passed = cast_after(0ms) && !cast_after(89'999ms) && cast_after(1ms);
  game.hasten(7, 1, 30s);
  passed = passed && !cast_after(59'999ms) && cast_after(1ms);
  std::cout << (passed ? "passed\n" : "FAILED\n");
  return passed ? 0 : 1;
}
