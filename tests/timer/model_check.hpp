#pragma once

// Drives a queue and a plain ordered set with the same operations, and stops at the first
// difference. The choices come from a `Source`, so a seeded generator or a fuzzer can supply them.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include <tickheap/clocks.hpp>
#include <tickheap/timer.hpp>

#include "support/require.hpp"

namespace tickheap::testing {

/// The shape of the traffic. Different shapes reach different parts of the engine.
struct Traffic {
  std::uint64_t ids = 100;
  unsigned delay_bits = 30;  // delays are up to 2^this nanoseconds
  unsigned step_bits = 22;   // and the clock's steps likewise
  unsigned coarse_bits = 0;  // low bits of deadlines that are zero, which makes ties
  unsigned ops_per_tick = 10;
  bool ask_for_earliest = true;
};

template <class Source>
class ModelCheck {
 public:
  ModelCheck(Source& source, Traffic traffic) : source_(source), traffic_(traffic) {
    for (std::uint64_t i = 0; i < std::min<std::uint64_t>(traffic.ids, 50); ++i) {
      objects_.emplace_back(queue_);
    }
  }

  /// Throws `std::logic_error` if the queue and the model differ.
  void turn() {
    for (std::uint64_t n = below(2 * traffic_.ops_per_tick); n > 0; --n) operate();
    now_ = saturating_add(now_, delay(below(50) == 0 ? traffic_.delay_bits : traffic_.step_bits));
    if (below(200) == 0) now_ = saturating_add(now_, -delay(traffic_.delay_bits));
    const std::size_t budget = below(8) == 0 ? below(5) : Queue::no_budget;
    mark_ = sequence_;
    const std::size_t fired_before = fired_;
    const std::size_t ran = queue_.tick(now_, budget);
    require(ran == fired_ - fired_before, "tick counts its callbacks");
    require(ran <= budget, "tick keeps to its budget");
    require(ran == budget || !next_due(), "tick fires all that is due");
    check_wakeup();
  }

  std::size_t fired() const { return fired_; }

 private:
  using Queue = BasicTimerQueue<ManualClock>;
  using Time = ManualClock::time_point;
  using Armed = std::tuple<Time, std::uint64_t, std::uint64_t>;  // deadline, sequence, timer

  std::uint64_t below(std::uint64_t bound) { return source_() % bound; }

  std::chrono::nanoseconds delay(unsigned bits) {
    const auto width = below(4) == 0 ? below(bits + 1) : bits;
    return std::chrono::nanoseconds(below(std::uint64_t{1} << width));
  }

  Time some_deadline() {
    if (below(500) == 0) return below(2) == 0 ? Time::max() : Time::min();
    const auto ahead = below(20) == 0 ? -delay(traffic_.step_bits) : delay(traffic_.delay_bits);
    const auto ticks = saturating_add(now_, ahead).time_since_epoch().count();
    return Time(Time::duration(ticks & -(std::int64_t{1} << traffic_.coarse_bits)));
  }

  /// Timers are numbered. The first few are objects, and every seventh has a sparse id.
  bool is_object(std::uint64_t timer) const { return timer < objects_.size() && timer % 2 == 0; }
  static std::uint64_t id_of(std::uint64_t timer) { return timer % 7 == 3 ? timer << 40 : timer; }

  bool forget(std::uint64_t timer) {
    const auto found = armed_.find(timer);
    if (found == armed_.end()) return false;
    order_.erase(found->second);
    armed_.erase(found);
    return true;
  }

  void remember(std::uint64_t timer, Time deadline) {
    armed_[timer] = {deadline, sequence_++, timer};
    order_.insert(armed_[timer]);
  }

  std::optional<std::uint64_t> next_due() const {
    for (const auto& [deadline, sequence, timer] : order_) {
      if (deadline > now_) break;
      if (sequence < mark_) return timer;
    }
    return std::nullopt;
  }

  void on_fire(std::uint64_t timer) {
    require(next_due() == timer, "timers fire in order, and not early");
    forget(timer);
    ++fired_;
    if (below(2) == 0) add(timer);
    while (below(4) == 0) operate();
  }

  template <class F>
  void add_with(std::uint64_t timer, F callback) {
    const Time deadline = some_deadline();
    forget(timer);
    remember(timer, deadline);
    if (is_object(timer)) return objects_[timer].start(deadline, std::move(callback));
    queue_.add(id_of(timer), deadline, std::move(callback));
  }

  void add(std::uint64_t timer) {
    if (below(4) != 0) return add_with(timer, [this, timer] { on_fire(timer); });
    add_with(timer, [this, owned = std::make_unique<std::uint64_t>(timer)] { on_fire(*owned); });
  }

  void adjust(std::uint64_t timer) {
    const Time deadline = some_deadline();
    const bool live = forget(timer);
    if (live) remember(timer, deadline);
    const bool moved =
        is_object(timer) ? objects_[timer].adjust(deadline) : queue_.adjust(id_of(timer), deadline);
    require(moved == live, "adjust says whether the timer was live");
  }

  void cancel(std::uint64_t timer) {
    const bool cancelled =
        is_object(timer) ? objects_[timer].cancel() : queue_.cancel(id_of(timer));
    require(cancelled == forget(timer), "cancel says whether the timer was live");
  }

  void check_deadline(std::uint64_t timer) {
    const auto told = is_object(timer) ? objects_[timer].deadline() : queue_.deadline(id_of(timer));
    const auto found = armed_.find(timer);
    require(found == armed_.end() ? !told : told == std::get<0>(found->second), "deadline(id)");
  }

  void check_wakeup() {
    const auto wakeup = queue_.next_wakeup();
    require(order_.empty() ? !wakeup : wakeup && *wakeup <= std::get<0>(*order_.begin()),
            "the wake-up is never after the earliest deadline");
  }

  void check_earliest() {
    if (order_.empty()) return require(!queue_.next_deadline(), "no deadline when empty");
    const auto [deadline, sequence, timer] = *order_.begin();
    require(queue_.next_deadline() == deadline, "next_deadline is exact");
    require(is_object(timer) || queue_.next_id() == TimerId(id_of(timer)), "next_id is exact");
    if (below(2) == 0) cancel(timer);
  }

  void reshape() {
    const std::uint64_t choice = below(8);
    if (choice == 0) {
      queue_.clear();
      armed_.clear();
      order_.clear();
    } else if (choice < 4) {
      queue_.shrink_to_fit();
    } else if (choice < 6) {
      queue_.reserve(below(2 * traffic_.ids), choice == 4 ? Ids::dense : Ids::sparse);
    } else {
      objects_.reserve(objects_.capacity() + 1);  // moves them all
    }
  }

  void operate() {
    const std::uint64_t timer = below(traffic_.ids);
    const std::uint64_t choice = below(100);
    if (choice < 35) {
      add(timer);
    } else if (choice < 80) {
      adjust(timer);
    } else if (choice < 90) {
      cancel(timer);
    } else if (choice < 95) {
      check_deadline(timer);
    } else if (choice < 97) {
      check_wakeup();
    } else if (choice < 99) {
      if (traffic_.ask_for_earliest) check_earliest();
    } else if (below(10 + traffic_.ids / 10) == 0) {
      reshape();
    }
    require(queue_.size() == order_.size(), "size");
  }

  Source& source_;
  Traffic traffic_;
  Time now_{std::chrono::hours(-1)};
  Queue queue_{ManualClock(now_)};
  std::vector<BasicTimer<Queue>> objects_;
  std::set<Armed> order_;
  std::map<std::uint64_t, Armed> armed_;
  std::uint64_t sequence_ = 0;
  std::uint64_t mark_ = 0;
  std::size_t fired_ = 0;
};

}  // namespace tickheap::testing
