#pragma once

// Decides which timer is next, doing as little ordering as it can get away with.
//
// Invariant: every live timer is reachable in at least one of these ways.
//   - It is in the log or the intake, on its way to being filed (see filing.hpp).
//   - Its record's tag names a *bucket* that has an entry for it, and whose floor is below its
//     deadline. The deadline may be far beyond that bucket.
//   - It has a current entry in the *run* (the opened granule, sorted), in the *heap* (other timers
//     whose exact place is needed), or among the *held* (armed during this tick, and already due).
// Any of them may also hold stale entries, which are recognised by looking at the table.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tickheap/detail/filing.hpp"
#include "tickheap/detail/sorted_run.hpp"

namespace tickheap::detail {

class Schedule : public Filing {
 public:
  Schedule(Columns table, unsigned granule_bits, Key now, std::uint64_t sequence)
      : Filing(table, granule_bits, now, sequence) {}

  /// An empty schedule for another table, which can `inherit` this one's timers, even in mid-tick.
  Schedule successor(Columns table, Key now) {
    apply_log();
    Schedule next(table, granule_bits(), now, sequence_);
    next.tick_mark_ = tick_mark_;
    return next;
  }

  void begin_tick(std::size_t live) {
    if (!is_settled()) settle(live);
    for (; TICKHEAP_UNLIKELY(!held_.empty()); held_.pop()) heap_.push(held_.peek(), table_);
    tick_mark_ = sequence_;
    disturbed_ = false;
    run_.release_none();
  }

  /// Removes and returns the next timer that is due at `now` and was armed before this tick, or
  /// `no_slot`. The caller must end it. `on_open(slot)` hears of timers soon to be due.
  template <class OnOpen>
  Slot pop_due(Key now, OnOpen on_open) {
    if (TICKHEAP_LIKELY(run_.front_is_released() && table_.statuses[run_.front()].in_run())) {
      return run_.pop();
    }
    return search_due(now, on_open);
  }

  /// Does a bounded share of the work that would otherwise fall on one later tick.
  void end_tick(Key now, std::size_t live) {
    for (unsigned levels = buckets_.occupied_levels() & ~1U; levels != 0; levels &= levels - 1) {
      const unsigned level = lowest_bit(levels);
      if (TICKHEAP_UNLIKELY(spread_time(level) <= now)) spread(level, now);
    }
    sweep_if_cluttered(live, slice * Chunk::capacity);
  }

  /// When a tick next has something to do: no later than the earliest deadline.
  Key wake_time(std::size_t live) {
    if (!is_settled()) settle(live);
    Key wake = first_ordered_or_held().deadline;
    for (unsigned levels = buckets_.occupied_levels(); levels != 0; levels &= levels - 1) {
      const unsigned level = lowest_bit(levels);
      const Key floor = buckets_.floor(buckets_.first(level));
      wake = std::min({wake, floor + 1, level == 0 ? last_key : spread_time(level)});
    }
    return wake;
  }

  /// The timer that fires first. Pre: there is one.
  ///
  /// The cursor stays where it is. Only buckets that might hold an earlier timer than the best so
  /// far are emptied into the heap, which happens at most once to each arming.
  Slot earliest(std::size_t live) {
    if (!is_settled()) settle(live);
    for (;;) {
      const Entry best = first_ordered_or_held();
      Key lowest = best.deadline;
      unsigned rival = no_level;
      for (unsigned levels = buckets_.occupied_levels(); levels != 0; levels &= levels - 1) {
        const Key floor = buckets_.floor(buckets_.first(lowest_bit(levels)));
        if (floor >= lowest) continue;
        lowest = floor;
        rival = lowest_bit(levels);
      }
      if (rival == no_level) return best.slot;
      empty_first_bucket(rival,
                         buckets_.first_is_ripe(rival) ? cursor() : buckets_.first_last(rival));
    }
  }

  /// Returns some live timer, which the caller must end. Never allocates. Pre: there is one.
  Slot pop_any() noexcept {
    apply_log();
    for (;;) {
      for (Slot slot = pop_intake(); slot != no_slot; slot = pop_intake()) {
        if (table_.statuses[slot].live()) return slot;
      }
      if (buckets_.occupied_levels() == 0) return first_ordered_or_held().slot;
      unfile_chunk(buckets_.first(buckets_.earliest_level()));
    }
  }

 private:
  static constexpr std::size_t pace = 8;     // chunks spread per granule, given the time
  static constexpr std::size_t slice = 256;  // chunks that one tick may spread or sweep
  static constexpr unsigned no_level = ~0U;
  static constexpr Entry no_entry{last_key, 0, no_slot};

  bool is_new(std::uint64_t state) const noexcept {
    return state - tick_mark_ < sequence_ - tick_mark_;
  }

  static Entry earlier(const Entry& a, const Entry* b) noexcept {
    return b != nullptr && (a.slot == no_slot || FiringOrder::less(*b, a)) ? *b : a;
  }

  Entry first_ordered() noexcept {
    while (!run_.empty() && !table_.statuses[run_.front()].in_run()) run_.pop();
    if (run_.empty()) return earlier(no_entry, heap_.top(table_));
    const Record& record = table_.records[run_.front()];
    return earlier({record.deadline, record.state, run_.front()}, heap_.top(table_));
  }

  Entry first_ordered_or_held() noexcept { return earlier(first_ordered(), held_.top(table_)); }

  template <class OnOpen>
  [[gnu::noinline]] Slot search_due(Key now, OnOpen on_open) {
    apply_log();
    run_.release_none();
    for (;;) {
      if (disturbed_ && !is_settled()) file_intake(cursor());
      disturbed_ = false;
      const Entry entry = first_ordered();
      if (entry.slot == no_slot || entry.deadline > buckets_.horizon()) {
        if (buckets_.horizon() >= now) break;
        open_earliest_bucket(on_open);
        continue;
      }
      if (entry.deadline > now) break;
      // What comes to the heap from here on is new, or later than the run. So the run's timers up
      // to the heap's first can follow with no more thought.
      if (table_.statuses[entry.slot].in_run()) {
        const Key rival = heap_.empty() ? last_key : heap_.peek().deadline;
        if (rival > entry.deadline) run_.release_until(std::min({now, rival - 1, cursor()}));
        return run_.pop();
      }
      const bool hold = is_new(entry.state);
      if (hold) put_in(held_, entry.slot);
      heap_.pop();
      if (!hold) return entry.slot;
    }
    buckets_.advance(now);
    return no_slot;
  }

  /// Pre: nothing can be filed in that bucket: it is ripe, or `order_until` is past it.
  [[gnu::noinline]] void empty_first_bucket(unsigned level, Key order_until) {
    refile_while(buckets_.first(level), order_until, [] { return true; });
  }

  /// Pre: the run is empty, and nothing ordered is before the earliest bucket.
  template <class OnOpen>
  void open_earliest_bucket(OnOpen on_open) {
    const unsigned level = buckets_.earliest_level();
    if (level > 0) {
      buckets_.advance(buckets_.horizon());
      empty_first_bucket(level, cursor());
      return;
    }
    const Buckets::Index index = buckets_.first(0);
    const Key last = buckets_.first_last(0);
    const std::size_t most = buckets_.chunk_count(index) * Chunk::capacity;
    SortedRun::Item* const run = run_.prepare(most);
    Slot* postponed_end = extend_intake(most);
    std::size_t count = 0;

    // Those still due in this granule join the run. The others go to the intake.
    const Columns table = table_;
    const auto is_due = [last](const Record& record) { return record.deadline <= last; };
    const auto take = [&](Slot slot, const Record& record, std::uint64_t waiting,
                          std::uint64_t due) {
      run[count] = SortedRun::item(record.deadline, slot);
      count += due;
      on_open(slot & static_cast<Slot>(0 - due));
      table.statuses[slot].join_run(due);
      *postponed_end = slot;
      postponed_end += waiting - due;
      return waiting - due;
    };
    while (buckets_.occupied(index)) take_chunk(index, is_due, take);
    // Again, which pays when the first found too many misses under way.
    for (std::size_t i = 0; i < count; ++i) on_open(SortedRun::slot_of(run[i]));
    // Those armed during this tick must wait for the next.
    for (std::size_t i = 0; sequence_ != tick_mark_ && i < count; ++i) {
      const Slot slot = SortedRun::slot_of(run[i]);
      if (TICKHEAP_LIKELY(!is_new(table.records[slot].state))) continue;
      table.statuses[slot].leave_run();
      table.records[slot].state = table.records[slot].state_with(Record::in_intake);
      *postponed_end++ = slot;
    }
    intake_ends_at(postponed_end);
    buckets_.advance(last);
    run_.sort(count, granule_bits(), table_.records);
  }

  /// When to start emptying a level's first bucket so as to finish, at `pace`, as it falls due.
  /// The later the better: timers that are postponed or cancelled by then cost less.
  Key spread_time(unsigned level) const noexcept {
    const Key granules = buckets_.chunk_count(buckets_.first(level)) / pace;
    if (granules == 0) return last_key;
    const Key start = buckets_.first_start(level);
    const Key width = buckets_.first_last(level) - start + 1;
    return start - std::min(granules << granule_bits(), width);
  }

  [[gnu::noinline]] void spread(unsigned level, Key now) {
    if (!buckets_.first_is_ripe(level)) return;
    std::size_t left = slice;
    refile_while(buckets_.first(level), cursor(),
                 [&] { return left-- > 0 && spread_time(level) <= now; });
  }

  SortedRun run_;
  EntryHeap held_;
  std::uint64_t tick_mark_ = 0;  // the sequence number at which this tick began
};

}  // namespace tickheap::detail
