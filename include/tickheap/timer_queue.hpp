#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "tickheap/deadline.hpp"
#include "tickheap/detail/engine.hpp"
#include "tickheap/detail/scope_exit.hpp"
#include "tickheap/function.hpp"
#include "tickheap/timer_event.hpp"
#include "tickheap/timer_id.hpp"

namespace tickheap {

/// What `reserve` prepares for.
enum class Ids : std::uint8_t {
  dense,    ///< ids below the count
  sparse,   ///< any other ids, and handles
  objects,  ///< `Timer` and `PeriodicTimer` objects
};

template <class Queue>
class BasicTimer;
template <class Queue>
class BasicPeriodicTimer;
template <class Clock, class Observer>
class BasicConcurrentTimerQueue;

/// Exact timers. The contract:
///
/// 1. Never early. Deadlines keep the clock's resolution, and huge ones saturate.
/// 2. Timers fire by deadline; equal deadlines in the order of their last `add` or `adjust`.
/// 3. Once `cancel` returns true the callback never runs, and has been destroyed.
/// 4. Callbacks, and the destructors of their captures, may make any call on the queue.
/// 5. A timer armed during a tick waits for the next tick, and holds back no other.
/// 6. Exceptions pass through. A call that fails to allocate leaves the timers as they were.
/// 7. Time and memory stay proportional to the timers, whatever the pattern of calls.
///
/// Every call, the const ones too, must come from one thread at a time.
///
/// A `when` is a duration, which reads the clock; a time point, which does not; or either one
/// `with_slack`. `Observer` is called with a `TimerEvent`, and must neither throw nor use the
/// queue.
template <class Clock = std::chrono::steady_clock, class Observer = NoObserver>
class BasicTimerQueue {
 public:
  using time_point = typename Clock::time_point;
  using duration = typename time_point::duration;

  static constexpr std::size_t no_budget = std::numeric_limits<std::size_t>::max();

  BasicTimerQueue() : BasicTimerQueue(Clock()) {}
  explicit BasicTimerQueue(Clock clock, Observer observer = Observer())
      : clock_(std::move(clock)),
        observer_(std::move(observer)),
        engine_(granule_bits(), key_of(clock_.now())) {}

  // Timer objects and callbacks point at their queue, so it stays where it is.
  BasicTimerQueue(const BasicTimerQueue&) = delete;
  BasicTimerQueue& operator=(const BasicTimerQueue&) = delete;

  ~BasicTimerQueue() {
    while (!empty()) engine_.drop(engine_.pop_any(), nullptr);
  }

  /// Starts a timer. If `id` is live, it gets the new deadline and callback.
  template <class When, class F>
  TICKHEAP_INLINE void add(TimerId id, When when, F&& callback) {
    detail::Storable<F> storable(std::forward<F>(callback));
    arm(id, key_for(when), storable, nullptr);
  }

  /// Starts a timer that needs no id.
  template <class When, class F>
  TimerHandle schedule(When when, F&& callback) {
    const TimerHandle handle{++handles_issued_};
    add(handle, when, std::forward<F>(callback));
    return handle;
  }

  /// Moves a deadline, earlier or later. Like the next three, it returns false (or nothing) if the
  /// timer is not live.
  template <class When>
  bool adjust(TimerId id, When when) {
    const detail::Slot slot = engine_.find(id.name());
    if (slot == detail::no_slot) return false;
    engine_.rearm(slot, key_for(when));
    notify(TimerAction::adjust, slot);
    return true;
  }

  /// Removes a timer, and destroys its callback without running it.
  bool cancel(TimerId id) noexcept { return remove(id, nullptr); }

  /// Removes a timer, and runs its callback now.
  bool fire(TimerId id) {
    const detail::Slot slot = engine_.find(id.name());
    if (slot == detail::no_slot) return false;
    notify(TimerAction::fire, slot);
    engine_.run(slot);
    return true;
  }

  /// Runs the callbacks that are due, at most `budget` of them, and returns how many ran. Called
  /// from one of those callbacks, it does nothing and returns 0.
  std::size_t tick() { return tick(now()); }
  std::size_t tick(time_point now, std::size_t budget = no_budget) {
    return tick_with(now, budget, [this](detail::Slot slot) { engine_.run(slot); });
  }

  /// The time that the running tick was given; nothing outside a tick.
  std::optional<time_point> tick_time() const noexcept { return tick_time_; }

  /// The wait for `epoll_wait`: milliseconds until `next_wakeup`, rounded up, or -1 if empty.
  int poll_timeout() const { return empty() ? -1 : poll_timeout(now()); }
  int poll_timeout(time_point now) const { return poll_milliseconds(next_wakeup(), now); }

  /// When to tick next. It is never after `next_deadline`, and is cheaper, because it may be
  /// earlier: at a deadline that has since moved, or when the queue has sorting to spread out.
  std::optional<time_point> next_wakeup() const {
    if (empty()) return std::nullopt;
    return time_of(engine_.wake_time());
  }

  /// The exact earliest deadline, in amortised O(log n).
  std::optional<time_point> next_deadline() const {
    if (empty()) return std::nullopt;
    return deadline_at(engine_.earliest());
  }

  /// The timer that will fire first.
  std::optional<TimerId> next_id() const {
    if (empty()) return std::nullopt;
    return TimerId(engine_.name_of(engine_.earliest()));
  }

  std::optional<time_point> deadline(TimerId id) const noexcept {
    const detail::Slot slot = engine_.find(id.name());
    if (slot == detail::no_slot) return std::nullopt;
    return deadline_at(slot);
  }

  bool contains(TimerId id) const noexcept { return engine_.find(id.name()) != detail::no_slot; }
  std::size_t size() const noexcept { return engine_.size(); }
  bool empty() const noexcept { return size() == 0; }

  /// Cancels every timer. The callbacks are destroyed once the queue is empty.
  void clear() { extract_all(); }

  /// Prepares for `count` timers, so that adding them causes no pause.
  void reserve(std::size_t count, Ids ids = Ids::dense) {
    engine_.reserve({ids == Ids::dense ? count : 0, ids == Ids::dense ? 0 : count,
                     ids == Ids::sparse ? count : 0});
  }

  /// Gives back the memory that the live timers do not need.
  void shrink_to_fit() { engine_.shrink_to_fit(); }

  time_point now() const { return clock_.now(); }
  Clock& clock() noexcept { return clock_; }
  Observer& observer() noexcept { return observer_; }
  const Observer& observer() const noexcept { return observer_; }

 private:
  friend class BasicTimer<BasicTimerQueue>;
  friend class BasicPeriodicTimer<BasicTimerQueue>;
  friend class BasicConcurrentTimerQueue<Clock, Observer>;

  static constexpr detail::Key sign_bit = detail::Key{1} << 63;

  /// A granule is the power of two of ticks nearest above a millisecond.
  static constexpr unsigned granule_bits() noexcept {
    const auto ticks = saturating_ceil<duration>(std::chrono::milliseconds(1)).count();
    return std::clamp(detail::bit_width(static_cast<std::uint64_t>(ticks)),
                      detail::Buckets::least_granule_bits, detail::SortedRun::most_granule_bits);
  }

  static detail::Key key_of(time_point time) noexcept {
    return static_cast<detail::Key>(std::int64_t{time.time_since_epoch().count()}) ^ sign_bit;
  }

  static time_point time_of(detail::Key key) noexcept {
    return time_point(duration(static_cast<typename duration::rep>(key ^ sign_bit)));
  }

  template <class When>
  detail::Key key_for(When when) const {
    return key_of(deadline_on(clock_, when));
  }

  time_point deadline_at(detail::Slot slot) const noexcept {
    return time_of(engine_.deadline(slot));
  }

  /// Moves from `callback`, a `Storable`. A callback that it replaces is destroyed last, when
  /// the new timer is in place, or else is handed over in `replaced`.
  template <class F>
  TICKHEAP_INLINE void arm(TimerId id, detail::Key deadline, F& callback, Callback* replaced) {
    const detail::Slot slot = engine_.ready_slot(id.name());
    if (slot == detail::no_slot) return claim_and_arm<F>(id, deadline, callback, replaced);
    start(slot, deadline, callback);
  }

  /// A plain callable is copied, so the caller can keep it in registers. Any other stays the
  /// caller's to destroy if this fails, since a lock may be held here.
  template <class F>
  [[gnu::noinline]] void claim_and_arm(TimerId id, detail::Key deadline,
                                       std::conditional_t<Callback::is_plain<F>, F, F&> callback,
                                       Callback* replaced) {
    Callback old;
    detail::Slot slot = engine_.claim(id.name());
    if (TICKHEAP_UNLIKELY(engine_.status(slot).owning())) {
      remove(id, replaced != nullptr ? replaced : &old);
      slot = engine_.claim(id.name());
    }
    start(slot, deadline, callback);
  }

  template <class F>
  TICKHEAP_INLINE void start(detail::Slot slot, detail::Key deadline, F& callback) noexcept {
    if (engine_.status(slot).live()) notify(TimerAction::cancel, slot);
    notify(TimerAction::add, slot, std::nullopt, deadline);
    engine_.arm(slot, deadline, std::move(callback));
  }

  /// If the callback has anything to destroy, it is handed over in `removed`, when that is given.
  bool remove(TimerId id, Callback* removed) noexcept {
    const detail::Slot slot = engine_.find(id.name());
    if (slot == detail::no_slot) return false;
    notify(TimerAction::cancel, slot);
    engine_.drop(slot, removed);
    return true;
  }

  /// Removes every timer, and hands over the callbacks that have something to destroy.
  std::vector<Callback> extract_all() {
    std::vector<Callback> callbacks;
    while (!empty()) {
      if (callbacks.size() == callbacks.capacity()) callbacks.reserve(callbacks.size() + size());
      const detail::Slot slot = engine_.pop_any();
      notify(TimerAction::cancel, slot);
      engine_.drop(slot, engine_.status(slot).owning() ? &callbacks.emplace_back() : nullptr);
    }
    return callbacks;
  }

  /// A tick that passes each due timer to `run(slot)`, which must end it.
  template <class Run>
  std::size_t tick_with(time_point now, std::size_t budget, Run run) {
    if (tick_time_) return 0;
    tick_time_ = now;
    const detail::ScopeExit done([this] { tick_time_.reset(); });
    engine_.begin_tick(key_of(now));
    std::size_t count = 0;
    for (; count < budget; ++count) {
      const detail::Slot slot = engine_.pop_due(key_of(now));
      if (slot == detail::no_slot) break;
      notify(TimerAction::fire, slot, now);
      run(slot);
    }
    engine_.end_tick(key_of(now));
    return count;
  }

  void notify([[maybe_unused]] TimerAction action, [[maybe_unused]] detail::Slot slot,
              [[maybe_unused]] std::optional<time_point> fired_at = {},
              [[maybe_unused]] std::optional<detail::Key> deadline = {}) noexcept {
    if constexpr (!std::is_same_v<Observer, NoObserver>) {
      const detail::Name name = engine_.name_of(slot);
      const time_point due = deadline ? time_of(*deadline) : deadline_at(slot);
      observer_(TimerEvent<time_point>{action, name.kind, name.value, due,
                                       time_until(fired_at.value_or(due), due)});
    }
  }

  Clock clock_;
  Observer observer_;
  mutable detail::Engine engine_;  // asking what is next does some of the postponed sorting
  std::optional<time_point> tick_time_;
  std::uint64_t handles_issued_ = 0;
};

using TimerQueue = BasicTimerQueue<>;

}  // namespace tickheap
