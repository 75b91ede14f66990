#pragma once

// How an arming reaches the place where it waits, a batch at a time.
//
//   armed() -> log --apply--> record, and if the timer must move: intake --file--> bucket or heap
//
// `armed` only appends to the log and prefetches the record, so the caller never waits for a cache
// miss. A timer whose deadline is still above its bucket's floor stops at the record: postponing
// moves nothing. Emptying a bucket puts its timers back into the intake.
//
// Only allocation can fail, and every live timer stays reachable wherever it does.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tickheap/detail/buckets.hpp"
#include "tickheap/detail/compiler.hpp"
#include "tickheap/detail/entry_heap.hpp"
#include "tickheap/detail/raw_array.hpp"
#include "tickheap/detail/record.hpp"
#include "tickheap/detail/scope_exit.hpp"

namespace tickheap::detail {

class Filing {
 public:
  Key cursor() const noexcept { return buckets_.cursor(); }
  unsigned granule_bits() const noexcept { return buckets_.granule_bits(); }

  /// How many timers went to the heap because they were not after the cursor.
  std::size_t overtaken() const noexcept { return overtaken_; }

  void reserve(std::size_t timers) { buckets_.reserve(2 * timers); }

  /// Must hold for `armed`.
  bool has_room() const noexcept { return log_end_ != log_limit_; }

  /// `live`, here and below, is the number of live timers.
  void make_room(std::size_t live) {
    if (TICKHEAP_UNLIKELY(!has_room())) settle(live);
  }

  void armed(Slot slot, Key deadline) noexcept {
    prefetch(&table_.records[slot]);
    Arming* arming = log_end_++;
    arming->deadline = deadline;
    arming->slot = slot;
  }

  Key deadline(Slot slot) noexcept {
    apply_log();
    return table_.records[slot].deadline;
  }

  /// Takes over a live timer from another schedule, in its old order.
  void inherit(Slot slot, const Record& record) {
    if (intake_size_ >= batch) file_intake(cursor());
    table_.records[slot] = {record.deadline, record.state_with(Record::in_intake)};
    intake_[intake_size_++] = slot;
  }

  /// Files all that is waiting, and pays for it by sweeping if stale entries have piled up.
  [[gnu::noinline]] void settle(std::size_t live) {
    apply_log();
    const std::size_t filed = intake_size_;
    file_intake(cursor());
    sweep_if_cluttered(live, 4 * filed);
  }

 protected:
  static constexpr std::size_t batch = 128;  // armings that are handled together

  Filing(Columns table, unsigned granule_bits, Key now, std::uint64_t sequence)
      : table_(table), sequence_(sequence), buckets_(granule_bits, now) {}

  bool has_unapplied() const noexcept { return applied_ != log_end_; }
  bool is_settled() const noexcept { return !has_unapplied() && intake_size_ == 0; }

  /// Brings the records up to date.
  void apply_log() noexcept {
    if (has_unapplied()) apply_unapplied();
  }

  /// Empties the intake: deadlines up to `order_until` go to the heap, later ones to buckets.
  [[gnu::noinline]] void file_intake(Key order_until) {
    apply_log();
    const Slot* next = intake_.data();
    const Slot* const end = next + intake_size_;
    const ScopeExit keep_the_rest([&] { intake_ends_at(std::copy(next, end, intake_.data())); });
    for (; (next = buckets_.file_while_simple(next, end, table_.records, order_until)) != end;
         ++next) {
      Record& record = table_.records[*next];
      if (record.deadline > order_until) {
        buckets_.file(*next, record);
      } else if (record.tag() != Record::in_heap) {  // the least key can be in the intake twice
        put_in(heap_, *next);
        overtaken_ += record.deadline <= cursor() ? 1U : 0U;
      }
    }
    applied_ = log_end_ = log_.data();
  }

  void put_in(EntryHeap& heap, Slot slot) {
    Record& record = table_.records[slot];
    heap.push({record.deadline, record.state_with(Record::in_heap), slot}, table_);
    record.state = record.state_with(Record::in_heap);
  }

  /// Removes a bucket's oldest chunk, and calls `take(slot, record, waiting, due)` for each entry.
  /// `waiting` is 1 if the timer is live and was filed there, and `due` is 1 if `is_due(record)` as
  /// well. `take` returns 1 if it has put the timer in the intake, or else 0.
  ///
  /// Often every entry is due, and branches are cheapest. From the first that is not, it is a coin
  /// toss, so no branch depends on a record.
  template <class IsDue, class Take>
  TICKHEAP_INLINE void take_chunk(Buckets::Index index, IsDue is_due, Take take) noexcept {
    const Chunk& chunk = buckets_.oldest_chunk(index);
    const Columns table = table_;
    const std::uint64_t tag = chunk.tag;
    prefetch(chunk.next->next);
    prefetch(&chunk.next->next->slots[Chunk::capacity - 1]);
    const std::size_t count = buckets_.oldest_count(index);
    // A bucket's first records are asked for together, and each later chunk's during the one
    // before.
    if (chunk.serial == 0) {
      for (std::size_t i = 0; i < count; ++i) prefetch(&table.records[chunk.slots[i]]);
    }
    const Slot* const ahead = chunk.next->slots;
    std::size_t i = 0;
    for (; i < count; ++i) {
      const Slot slot = chunk.slots[i];
      Record& record = table.records[slot];
      if (TICKHEAP_UNLIKELY(record.tag() != tag || !table.statuses[slot].live() || !is_due(record)))
        break;
      prefetch(&table.records[ahead[i]]);
      const std::uint64_t taken = take(slot, record, 1, 1);
      record.state = record.state_with(taken != 0 ? Record::in_intake : Record::unfiled);
    }
    for (; i < count; ++i) {
      prefetch(&table.records[ahead[i]]);
      const Slot slot = chunk.slots[i];
      Record& record = table.records[slot];
      const Record before = record;
      const std::uint64_t current = mask_if(before.tag() == tag);
      const std::uint64_t waiting = current & (table.statuses[slot].live() ? 1U : 0U);
      const std::uint64_t taken = take(slot, before, waiting, waiting & (is_due(before) ? 1U : 0U));
      record.state = before.state - (current & (tag - Record::unfiled)) - taken * Record::unfiled;
    }
    buckets_.drop_oldest_chunk(index);
    disturbed_ = true;
  }

  /// Moves the timers of a bucket's oldest chunk to the intake. Pre: that holds fewer than `batch`.
  TICKHEAP_INLINE void unfile_chunk(Buckets::Index index) noexcept {
    Slot* end = intake_.data() + intake_size_;
    const auto take = [&](Slot slot, const Record&, std::uint64_t waiting, std::uint64_t) {
      *end = slot;
      end += waiting;
      return waiting;
    };
    const auto any_deadline = [](const Record&) { return true; };
    take_chunk(index, any_deadline, take);
    intake_ends_at(end);
  }

  /// Files anew the timers of a bucket's oldest chunks, for as long as `more()` holds.
  template <class More>
  void refile_while(Buckets::Index index, Key order_until, More more) {
    if (!is_settled()) file_intake(cursor());
    while (buckets_.occupied(index) && more()) {
      unfile_chunk(index);
      if (intake_size_ >= batch) file_intake(order_until);
    }
    file_intake(order_until);
  }

  /// Returns the end of the intake, with room for `count` more. Finish with `intake_ends_at`.
  Slot* extend_intake(std::size_t count) {
    intake_.grow(intake_size_ + count + batch, intake_size_);
    return intake_.data() + intake_size_;
  }

  void intake_ends_at(const Slot* end) noexcept {
    intake_size_ = static_cast<std::size_t>(end - intake_.data());
  }

  /// Removes the intake's last slot, or returns `no_slot`.
  Slot pop_intake() noexcept {
    if (intake_size_ == 0) return no_slot;
    const Slot slot = intake_[--intake_size_];
    table_.records[slot].state = table_.records[slot].state_with(Record::unfiled);
    return slot;
  }

  /// Drops stale entries, about `quota` at a time, while there are over three entries to a timer.
  void sweep_if_cluttered(std::size_t live, std::size_t quota) {
    if (TICKHEAP_UNLIKELY(is_cluttered(live))) sweep(live, quota);
  }

  Columns table_;
  bool disturbed_ = false;  // a bucket has given up timers, which may be due, to the intake or heap
  std::uint64_t sequence_;
  Buckets buckets_;
  EntryHeap heap_;

 private:
  struct Arming {
    Key deadline;
    Slot slot;
  };

  // Whether a timer must move is a coin toss in many programs. So its slot is always written to the
  // intake, and only the count depends on the answer.
  [[gnu::noinline]] void apply_unapplied() noexcept {
    const auto can_stay = buckets_.stay_test();
    Record* const records = table_.records;
    std::uint64_t sequence = sequence_;
    Slot* const intake = intake_.data();
    std::size_t size = intake_size_;
    for (const Arming *next = applied_, *end = log_end_; next != end; ++next) {
      const Arming arming = *next;
      Record& record = records[arming.slot];
      const std::uint64_t tag = record.tag();
      const std::uint64_t moves = can_stay(arming.deadline, tag) ? 0 : 1;
      record.deadline = arming.deadline;
      intake[size] = arming.slot;
      size += moves;
      record.state = sequence + (tag & (moves - 1));
      sequence += Record::sequence_step;
    }
    sequence_ = sequence;
    intake_size_ = size;
    applied_ = log_end_;
  }

  bool is_cluttered(std::size_t live) const noexcept { return buckets_.entries() > 3 * live + 32; }

  /// Goes round the buckets, filing each one's current entries anew.
  [[gnu::noinline]] void sweep(std::size_t live, std::size_t quota) {
    while (quota > 0 && is_cluttered(live)) {
      if (!buckets_.has_unswept_chunk(swept_)) {
        const Buckets::Index next = buckets_.next_occupied(swept_);
        buckets_.start_sweep(next);
        swept_ = next;
      }
      refile_while(swept_, cursor(), [&] {
        if (quota == 0 || !buckets_.has_unswept_chunk(swept_)) return false;
        quota -= std::min(quota, buckets_.oldest_count(swept_) + 1);
        return true;
      });
      const bool left_blank = buckets_.occupied(swept_) && buckets_.oldest_count(swept_) == 0;
      if (left_blank) buckets_.drop_oldest_chunk(swept_);
    }
  }

  // The log starts again only when the intake has been filed, which bounds the intake.
  RawArray<Arming> log_{batch};
  Arming* applied_ = log_.data();
  Arming* log_end_ = log_.data();
  const Arming* log_limit_ = log_.data() + batch;
  RawArray<Slot> intake_{2 * batch + Chunk::capacity};
  std::size_t intake_size_ = 0;
  Buckets::Index swept_ = 0;
  std::size_t overtaken_ = 0;
};

}  // namespace tickheap::detail
