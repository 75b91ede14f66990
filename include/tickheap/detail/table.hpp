#pragma once

// Where timers live, and how names lead to them.
//
// Slots [0, dense) belong to the ids with those numbers. The slots after them are a pool, lent to
// every other name: large ids and handles, found through a hash map, and `Timer` objects, which
// remember their slot. A table never changes size; the engine moves to a new one.

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include "tickheap/detail/compiler.hpp"
#include "tickheap/detail/id_map.hpp"
#include "tickheap/detail/raw_array.hpp"
#include "tickheap/detail/record.hpp"
#include "tickheap/function.hpp"
#include "tickheap/timer_id.hpp"

namespace tickheap::detail {

struct TableShape {
  std::size_t dense = 0;   // slots for small ids
  std::size_t pooled = 0;  // slots for all other names
  std::size_t hashed = 0;  // how many of those the map has room for at first
};

class Table {
 public:
  explicit Table(TableShape shape)
      : dense_(shape.dense),
        records_(checked_slots(shape)),
        statuses_(slots()),
        callbacks_(slots()),
        values_(shape.pooled),
        map_(shape.hashed),
        seed_(reinterpret_cast<std::uintptr_t>(records_.data())) {
    std::uninitialized_fill_n(records_.data(), dense_, Record());
    std::uninitialized_fill_n(statuses_.data(), slots(), Status());
  }

  std::size_t dense() const noexcept { return dense_; }
  std::size_t slots() const noexcept { return records_.capacity(); }
  bool pool_is_empty() const noexcept { return free_ == no_slot && never_lent_ == slots(); }

  Columns columns() const noexcept { return {records_.data(), statuses_.data()}; }
  Record& record(Slot slot) const noexcept { return records_[slot]; }
  Status& status(Slot slot) const noexcept { return statuses_[slot]; }
  /// Holds an object only while the timer is live.
  Callback* callback(Slot slot) const noexcept { return callbacks_.data() + slot; }

  bool is_dense(Name name) const noexcept {
    return name.kind == TimerKind::id && name.value < dense_;
  }

  /// Whether a name is using the slot. An idle `Timer` keeps its slot.
  bool in_use(Slot slot) const noexcept {
    return status(slot).live() || kind(slot) == TimerKind::object;
  }

  Name name_of(Slot slot) const noexcept {
    if (slot < dense_) return {TimerKind::id, slot};
    return {kind(slot), values_[slot - dense_]};
  }

  /// The pooled slot lent to an id or a handle, or `no_slot`.
  Slot find_pooled(Name name) const noexcept {
    return map_.find(hash(name), [&](Slot slot) { return values_[slot - dense_] == name.value; });
  }

  /// Lends a slot to a name that has none. Pre: the pool is not empty.
  Slot lend(Name name) {
    if (free_ == no_slot) {
      ::new (&records_[never_lent_]) Record();
      add_to_pool(static_cast<Slot>(never_lent_++));
    }
    const Slot slot = free_;
    if (name.kind != TimerKind::object) {
      map_.make_room();
      map_.insert(hash(name), slot);
    }
    free_ = static_cast<Slot>(values_[slot - dense_]);
    status(slot).lend(static_cast<unsigned>(name.kind), name.kind != TimerKind::object);
    rename(slot, name);
    return slot;
  }

  void rename(Slot slot, Name name) noexcept { values_[slot - dense_] = name.value; }

  /// Takes back a pooled slot whose timer has ended.
  void take_back(Slot slot) noexcept {
    if (status(slot).hashed()) map_.erase(hash(name_of(slot)), slot);
    add_to_pool(slot);
  }

  /// Starts fetching what firing this timer will read. A `Timer`'s callback nearly always uses the
  /// object that holds it. The slot may be free.
  void prefetch_for_firing(Slot slot) const noexcept {
    prefetch(callback(slot));
    if (slot < dense_) return;
    if (kind(slot) != TimerKind::object) return prefetch(&values_[slot - dense_]);
    const auto* holder = reinterpret_cast<const char*>(&name_of(slot).object_home());
    prefetch(holder);
    prefetch(holder + 64);
  }

  /// Pre: the table is new.
  void prefault() noexcept {
    std::uninitialized_fill_n(records_.data() + dense_, slots() - dense_, Record());
    callbacks_.prefault();
    values_.prefault();
  }

 private:
  /// More slots than a `Slot` can number is asked for as more memory than can exist.
  static std::size_t checked_slots(TableShape shape) noexcept {
    const bool fits = shape.dense < no_slot && shape.pooled < no_slot - shape.dense;
    return fits ? shape.dense + shape.pooled : ~std::size_t{0};
  }

  /// The top bit is the kind, which spares comparing it.
  IdMap::Hash hash(Name name) const noexcept {
    return IdMap::scatter(name.value, seed_) | static_cast<IdMap::Hash>(name.kind) << 31;
  }

  TimerKind kind(Slot slot) const noexcept { return static_cast<TimerKind>(status(slot).kind()); }

  void add_to_pool(Slot slot) noexcept {
    status(slot) = Status();
    values_[slot - dense_] = std::exchange(free_, slot);
  }

  std::size_t dense_;
  RawArray<Record> records_;
  RawArray<Status> statuses_;
  RawArray<Callback> callbacks_;
  RawArray<std::uint64_t> values_;  // of pooled names; in a free slot, the next free slot
  IdMap map_;
  std::uint64_t seed_;
  Slot free_ = no_slot;
  std::size_t never_lent_ = dense_;  // from here on, the pool's memory is untouched
};

}  // namespace tickheap::detail
