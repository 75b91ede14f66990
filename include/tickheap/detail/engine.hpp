#pragma once

// Joins the table to the schedule. It knows nothing of clocks or observers.
//
// User code (callbacks, and the destructors of their captures) may call back in, and may move every
// timer to a new table. So it runs only when all is consistent, and no slot is used after it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "tickheap/detail/compiler.hpp"
#include "tickheap/detail/record.hpp"
#include "tickheap/detail/schedule.hpp"
#include "tickheap/detail/scope_exit.hpp"
#include "tickheap/detail/table.hpp"
#include "tickheap/detail/table_shape.hpp"
#include "tickheap/function.hpp"

namespace tickheap::detail {

/// An `F` in a form that can be moved into the table without failing: itself if plain, since it can
/// then be built in place, and otherwise a `Callback`.
template <class F>
using Storable = std::conditional_t<Callback::is_plain<std::decay_t<F>>, std::decay_t<F>, Callback>;

class Engine {
 public:
  Engine(unsigned granule_bits, Key now)
      : table_({64, 8, 0}), schedule_(table_.columns(), granule_bits, now, 0) {}

  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  std::size_t size() const noexcept { return live_; }
  Status status(Slot slot) const noexcept { return table_.status(slot); }
  Key deadline(Slot slot) noexcept { return schedule_.deadline(slot); }
  Name name_of(Slot slot) const noexcept { return table_.name_of(slot); }

  /// The slot of a live timer, or `no_slot`.
  Slot find(Name name) const noexcept {
    if (TICKHEAP_UNLIKELY(!table_.is_dense(name))) return find_pooled(name);
    const Slot slot = real_slot(static_cast<Slot>(name.value));
    return status(slot).live() ? slot : no_slot;
  }

  /// The name's slot, if it can be armed as things are, or else `no_slot`.
  TICKHEAP_INLINE Slot ready_slot(Name name) const noexcept {
    const bool ready = schedule_.has_room() && has_slot(name) && !status(own_slot(name)).owning();
    return TICKHEAP_LIKELY(ready) ? real_slot(own_slot(name)) : no_slot;
  }

  /// Does all that can fail in arming a timer, and returns the slot to `arm` at once.
  Slot claim(Name name) {
    schedule_.make_room(live_);
    return has_slot(name) ? own_slot(name) : claim_pooled(name);
  }

  /// Starts a timer. Pre: the slot is ready, or claimed and not `owning`. `F` is `Storable`.
  template <class F>
  TICKHEAP_INLINE void arm(Slot slot, Key deadline, F&& callable) noexcept {
    Callback* storage = table_.callback(slot);
    prefetch(storage);  // a store alone would not ask for the line until its turn came
    bool owning = false;
    if constexpr (std::is_same_v<F, Callback>) owning = !callable.plain();
    live_ += status(slot).live() ? 0U : 1U;
    table_.status(slot).start(owning);
    schedule_.armed(slot, deadline);
    ::new (storage) Callback(std::forward<F>(callable));
  }

  /// Moves a live timer.
  void rearm(Slot slot, Key deadline) {
    schedule_.make_room(live_);
    if (TICKHEAP_UNLIKELY(status(slot).in_run())) table_.status(slot).leave_run();
    schedule_.armed(slot, deadline);
  }

  /// Fires a periodic timer, which it must `renew`. `home` is where its object keeps the slot.
  using Repeat = void (*)(Slot& home, Key due);

  /// Makes an object's slot that of a periodic timer. One `repeat` serves all of them.
  void make_periodic(Slot slot, Repeat repeat) noexcept {
    table_.status(slot).repeat();
    repeat_ = repeat;
  }

  /// Arms a firing timer again. It is no longer filed, so if this fails it must end.
  void renew(Slot slot, Key deadline) {
    bool armed = false;
    const ScopeExit finish([&] {
      if (!armed) drop(slot, nullptr);
    });
    rearm(slot, deadline);
    armed = true;
  }

  /// Takes a live timer's callback, and leaves it an empty one.
  Callback borrow(Slot slot) noexcept {
    table_.status(slot).set_owning(false);
    return std::move(*table_.callback(slot));
  }

  /// Gives it back, unless the timer has ended or has been given another.
  void restore(Slot slot, Callback& callback) noexcept {
    if (!status(slot).live() || *table_.callback(slot)) return;
    table_.status(slot).set_owning(!callback.plain());
    table_.callback(slot)->adopt(callback);
  }

  /// Ends a live timer, and returns its callback.
  [[gnu::noinline]] Callback extract(Slot slot) noexcept {
    end_and_take_back(slot);
    return std::move(*table_.callback(slot));
  }

  /// Ends a live timer, unless it is periodic, and runs its callback.
  void run(Slot slot) {
    if (TICKHEAP_UNLIKELY(!status(slot).simple() || status(slot).repeats())) {
      run_slowly(slot);
    } else {
      end(slot);
      table_.callback(slot)->call_plain_copy();
    }
  }

  /// Ends a live timer. A callback that has anything to destroy is moved to `removed`, or if that
  /// is null, destroyed.
  void drop(Slot slot, Callback* removed) noexcept {
    if (TICKHEAP_UNLIKELY(!status(slot).simple())) {
      drop_slowly(slot, removed);
    } else {
      end(slot);
    }
  }

  // A `Timer` object holds on to its slot until it lets go.
  void object_moved(Slot* new_home) noexcept {
    table_.rename(*new_home, Name::of_object(new_home));
  }
  void object_gone(Slot slot) noexcept { table_.take_back(slot); }

  // Pre, for these three: there is a live timer.
  Slot earliest() { return schedule_.earliest(live_); }
  Slot pop_any() noexcept { return schedule_.pop_any(); }
  Key wake_time() { return schedule_.wake_time(live_); }

  void begin_tick(Key now) {
    // A cursor far ahead of the caller's time sends every timer to the heap. Move it back once
    // that has cost about as much as moving it will.
    if (TICKHEAP_UNLIKELY(schedule_.overtaken() > table_.slots() / 8) && now < schedule_.cursor() &&
        (schedule_.cursor() - now) >> schedule_.granule_bits() > 16) {
      move_to(Table(shape_for(table_, reserved_, 1)), now);
    }
    schedule_.begin_tick(live_);
  }

  /// The next timer to fire, which the caller must `extract`, or `no_slot`.
  Slot pop_due(Key now) {
    return schedule_.pop_due(now, [this](Slot slot) { table_.prefetch_for_firing(slot); });
  }

  void end_tick(Key now) { schedule_.end_tick(now, live_); }

  void reserve(TableShape wanted) {
    const TableShape least{std::max(wanted.dense, reserved_.dense),
                           std::max(wanted.pooled, reserved_.pooled),
                           std::max(wanted.hashed, reserved_.hashed)};
    if (least.dense > reserved_.dense || least.pooled > reserved_.pooled ||
        least.hashed > reserved_.hashed) {
      Table table(shape_for(table_, least, 1));
      table.prefault();
      move_to(std::move(table), schedule_.cursor());
      reserved_ = least;
    }
    schedule_.reserve(std::max(least.dense, least.pooled));
  }

  void shrink_to_fit() {
    move_to(Table(shape_for(table_, {}, 0)), schedule_.cursor());
    reserved_ = {};
  }

 private:
  void end(Slot slot) noexcept {
    table_.status(slot).end();
    --live_;
  }

  void end_and_take_back(Slot slot) noexcept {
    end(slot);
    if (status(slot).hashed()) table_.take_back(slot);
  }

  [[gnu::noinline]] void run_slowly(Slot slot) {
    if (status(slot).repeats()) {
      // A timer in the run has no arming in the log, which can then go on filling.
      const Key due = status(slot).in_run() ? table_.record(slot).deadline : deadline(slot);
      repeat_(name_of(slot).object_home(), due);
    } else if (const Callback callback = extract(slot)) {
      callback();
    }
  }

  [[gnu::noinline]] void drop_slowly(Slot slot, Callback* removed) noexcept {
    if (!status(slot).owning()) return end_and_take_back(slot);
    Callback callback = extract(slot);
    if (removed != nullptr) *removed = std::move(callback);
  }

  bool has_slot(Name name) const noexcept {
    return name.kind == TimerKind::object ? name.object_home() != no_slot : table_.is_dense(name);
  }

  static Slot own_slot(Name name) noexcept {
    return name.kind == TimerKind::object ? name.object_home() : static_cast<Slot>(name.value);
  }

  Slot find_pooled(Name name) const noexcept {
    if (name.kind != TimerKind::object) return table_.find_pooled(name);
    const Slot slot = name.object_home();
    return slot != no_slot && status(slot).live() ? slot : no_slot;
  }

  [[gnu::noinline]] Slot claim_pooled(Name name) {
    if (const Slot slot = find_pooled(name); slot != no_slot) return slot;
    const bool small_id = name.kind == TimerKind::id && name.value < always_dense;
    if (small_id || table_.pool_is_empty()) {
      TableShape least = reserved_;
      least.dense = std::max({least.dense, std::min(table_.dense(), always_dense),
                              small_id ? std::size_t{1} << bit_width(name.value) : 0});
      move_to(Table(shape_for(table_, least, 1)), schedule_.cursor());
      return claim(name);
    }
    const Slot slot = table_.lend(name);
    if (name.kind == TimerKind::object) name.object_home() = slot;
    return slot;
  }

  /// Moves every timer to `table`, and files it afresh. If that fails, nothing has changed.
  [[gnu::noinline]] void move_to(Table table, Key cursor) {
    Schedule schedule = schedule_.successor(table.columns(), cursor);
    RawArray<Slot> new_slots(table_.slots());
    for (Slot old = 0; old < table_.slots(); ++old) {
      if (!table_.in_use(old)) continue;
      const Name name = name_of(old);
      const Slot slot = new_slots[old] = table.is_dense(name) ? own_slot(name) : table.lend(name);
      if (status(old).repeats()) table.status(slot).repeat();
      if (!status(old).live()) continue;
      table.status(slot).start(status(old).owning());
      schedule.inherit(slot, table_.record(old));
    }
    schedule.settle(live_);

    for (Slot old = 0; old < table_.slots(); ++old) {
      if (!status(old).live()) continue;
      (::new (table.callback(new_slots[old])) Callback)->adopt(*table_.callback(old));
    }
    // Only now, since moving a callback can move a `Timer` that it captured, and so rename a slot.
    for (Slot old = static_cast<Slot>(table_.dense()); old < table_.slots(); ++old) {
      if (!table_.in_use(old)) continue;
      const Name name = name_of(old);
      if (name.kind != TimerKind::object) continue;
      table.rename(new_slots[old], name);
      name.object_home() = new_slots[old];
    }
    std::swap(table_, table);
    schedule_ = std::move(schedule);
    for (Slot old = 0; old < table.slots(); ++old) {
      if (table.status(old).owning()) std::destroy_at(table.callback(old));
    }
  }

  Table table_;
  std::size_t live_ = 0;
  Schedule schedule_;
  TableShape reserved_;
  Repeat repeat_ = nullptr;
};

}  // namespace tickheap::detail
