#pragma once

// The six workloads. A contender provides:
//
//   Contender(const Setup&);
//   void add(Id, Time now, Nanos timeout);      // pre: not live
//   void adjust(Id, Time now, Nanos timeout);   // pre: live
//   void cancel(Id);                            // pre: live
//   long expire(Time now);                      // calls `fired` for each due; returns the wait
//
// and, if it can sleep until its next timer, `void wait()`.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "timers/clock.hpp"

namespace bench {

using Id = std::uint32_t;

enum class Workload : std::uint8_t { keepalive, phases, rpc, scatter, expire, burst };

inline constexpr std::size_t operations_per_turn = 64;

struct Setup {
  Workload workload = Workload::keepalive;
  Id timers = 0;
  std::uint64_t seed = 1;
  std::size_t operations = 0;
  unsigned threads = 1;

  /// How long it takes, on average, for each timer to be operated on once.
  Nanos cycle() const {
    return Nanos(std::int64_t{timers} * 1'000'000 / std::int64_t{operations_per_turn});
  }
};

/// The one place that every callback records its timer. It is large enough for all of them.
inline thread_local Id* next_fired = nullptr;
inline void fired(Id id) { *next_fired++ = id; }

/// A generator of one multiplication, so that it hides little of what is measured.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed * 0x2545f4914f6cdd1d) {}

  std::uint64_t operator()() {
    state_ += 0x9e3779b97f4a7c15;
    const Wide product = Wide{state_} * (state_ ^ 0xd1b54a32d192ed03);
    return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
  }

  /// Maps 32 random bits onto [0, bound).
  static std::uint64_t scale(std::uint64_t bits, std::uint64_t bound) {
    return static_cast<std::uint64_t>((Wide{bits & 0xffffffff} * bound) >> 32);
  }

  std::uint64_t below(std::uint64_t bound) { return scale((*this)(), bound); }

 private:
  __extension__ using Wide = unsigned __int128;

  std::uint64_t state_;
};

/// One thread's share of a workload. `on_turn()` is called after each turn.
template <Workload workload, class Contender>
class Driver {
 public:
  Driver(Contender& contender, const Setup& setup, unsigned thread,
         std::atomic<std::size_t>& total_fired)
      : contender_(contender),
        setup_(setup),
        cycle_(static_cast<std::uint64_t>(setup.cycle().count())),
        first_id_(setup.timers / setup.threads * thread),
        end_id_(thread + 1 == setup.threads ? setup.timers
                                            : first_id_ + setup.timers / setup.threads),
        random_(setup.seed + thread),
        steps_(~setup.seed + thread),
        fired_(setup.timers),
        total_fired_(total_fired) {}

  /// Arms this thread's timers. `on_add()` is called after each.
  template <class OnAdd>
  void fill(OnAdd on_add) {
    now_ = skip({});
    for (Id id = first_id_; id < end_id_; ++id) {
      contender_.add(id, now_, timeout(random_()));
      on_add();
    }
  }

  /// Returns how many operations it did.
  template <class OnTurn>
  [[gnu::noinline]] std::size_t run(OnTurn on_turn) {
    std::size_t done = 0;
    while (done < setup_.operations / setup_.threads) {
      if constexpr (workload == Workload::burst) {
        fill([] {});
        done += end_id_ - first_id_;
        if (setup_.threads == 1) on_turn(false);
        for (const std::size_t all = ++bursts_ * setup_.timers; total_fired_ < all; on_turn(true))
          turn();
      } else {
        if constexpr (workload != Workload::expire) operate();
        const std::size_t count = turn();
        done += workload == Workload::expire ? count : operations_per_turn;
        on_turn(true);
      }
    }
    return done;
  }

 private:
  Nanos timeout(std::uint64_t bits) const {
    switch (workload) {
      case Workload::keepalive: return Nanos(8 * cycle_);
      case Workload::phases:
      case Workload::rpc: return Nanos((5 * cycle_) << (bits % 4));
      case Workload::scatter: return Nanos(1 + Random::scale(bits, 16 * cycle_));
      case Workload::expire: return Nanos(1 + Random::scale(bits, 2 * cycle_));
      case Workload::burst: return Nanos(1 + Random::scale(bits, cycle_));
    }
    return {};
  }

  void operate() {
    Random random = random_;
    const Time now = now_;
    const Id timers = setup_.timers;
    for (std::size_t n = 0; n < operations_per_turn; ++n) {
      const std::uint64_t bits = random();
      const auto id = static_cast<Id>(((bits >> 32) * timers) >> 32);
      if constexpr (workload == Workload::rpc) {
        contender_.cancel(id);
        contender_.add(id, now, timeout(bits));
      } else {
        contender_.adjust(id, now, timeout(bits));
      }
    }
    random_ = random;
  }

  std::size_t turn() {
    const Time now = now_ = skip(Nanos(500'000 + steps_.below(1'000'000)));
    next_fired = fired_.data();
    const long wait = contender_.expire(now);
    asm volatile("" : : "r"(wait));  // so that it has to be computed
    const Id* const end = next_fired;
    if (end == fired_.data()) return 0;
    if constexpr (workload != Workload::burst) {
      for (const Id* id = fired_.data(); id != end; ++id) {
        contender_.add(*id, now, timeout(random_()));
      }
    }
    const auto count = static_cast<std::size_t>(end - fired_.data());
    total_fired_.fetch_add(count, std::memory_order_relaxed);
    return count;
  }

  Contender& contender_;
  const Setup setup_;
  const std::uint64_t cycle_;
  const Id first_id_;
  const Id end_id_;
  Random random_;
  Random steps_;
  Time now_;
  std::size_t bursts_ = 0;
  std::vector<Id> fired_;
  std::atomic<std::size_t>& total_fired_;
};

}  // namespace bench
