#pragma once

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "tickheap/detail/scope_exit.hpp"
#include "tickheap/timer.hpp"

namespace tickheap {

/// What a periodic timer does when it is a whole period late, or more.
enum class MissedTicks : std::uint8_t {
  skip,   ///< run once, then go on in the original phase
  burst,  ///< run once for each missed period, one per tick, until it has caught up
  delay,  ///< run once, then count periods from now
};

/// A timer that repeats without drift: run n is due at the first deadline plus n periods. It stops
/// when cancelled or destroyed, or when its callback throws. The callback may destroy, move or
/// restart it. It belongs to its queue's thread, and must not outlive the queue.
template <class Queue>
class BasicPeriodicTimer {
 public:
  using time_point = typename Queue::time_point;
  using duration = typename Queue::duration;

  /// An idle timer.
  explicit BasicPeriodicTimer(Queue& queue) noexcept : timer_(queue) {}

  /// A started timer.
  template <class Rep, class Period>
  BasicPeriodicTimer(Queue& queue, std::chrono::duration<Rep, Period> period, Callback callback,
                     MissedTicks policy = MissedTicks::skip)
      : timer_(queue) {
    start(period, std::move(callback), policy);
  }

  BasicPeriodicTimer(BasicPeriodicTimer&& other) noexcept : timer_(other.timer_.queue()) {
    *this = std::move(other);
  }

  BasicPeriodicTimer& operator=(BasicPeriodicTimer&& other) noexcept {
    if (this == &other) return *this;
    const Callback destroyed_last = std::move(callback_);
    cancel();
    timer_ = std::move(other.timer_);
    timer_.rebind(runner());
    callback_ = std::move(other.callback_);
    period_ = other.period_;
    due_ = other.due_;
    policy_ = other.policy_;
    run_ = std::exchange(other.run_, nullptr);
    if (run_ != nullptr) run_->owner = this;
    return *this;
  }

  ~BasicPeriodicTimer() { cancel(); }

  /// Runs `callback` every `period`, first one period from now. Pre: the period is positive.
  template <class Rep, class Period, class F = Callback>
  void start(std::chrono::duration<Rep, Period> period, F&& callback,
             MissedTicks policy = MissedTicks::skip) {
    start_at(period, period, std::forward<F>(callback), policy);
  }

  /// The same, but first at `first`: a delay or a time point.
  template <class When, class Rep, class Period, class F = Callback>
  void start_at(When first, std::chrono::duration<Rep, Period> period, F&& callback,
                MissedTicks policy = MissedTicks::skip) {
    assert(period > period.zero() && "a periodic timer needs a positive period");
    detail::Storable<F> storable(std::forward<F>(callback));
    arm(deadline_on(timer_.queue().clock(), first));
    period_ = std::max(saturating_ceil<duration>(period), duration(1));
    policy_ = policy;
    disown_run();
    callback_ = std::move(storable);
  }

  /// Moves the next run, and so the phase. Like `cancel`, it returns false if the timer is idle.
  template <class When>
  bool adjust(When when) {
    const time_point due = deadline_on(timer_.queue().clock(), when);
    if (!timer_.adjust(due)) return false;
    due_ = due;
    return true;
  }

  bool cancel() noexcept {
    const bool was_active = timer_.cancel();
    disown_run();
    callback_ = nullptr;
    return was_active;
  }

  bool active() const noexcept { return timer_.active(); }
  /// When the next run is due.
  std::optional<time_point> deadline() const noexcept { return timer_.deadline(); }

 private:
  /// A run in progress. It holds the callback, which so outlives whatever it does to its timer.
  struct Run {
    BasicPeriodicTimer* owner;
    Callback callback;
  };

  auto runner() noexcept {
    return [this] { run(); };
  }

  void arm(time_point due) {
    timer_.start(due, runner());
    due_ = due;
  }

  time_point next_due(time_point now) const noexcept {
    const duration late = time_until(now, due_);
    if (late < period_ || policy_ == MissedTicks::burst) return saturating_add(due_, period_);
    return saturating_add(now, policy_ == MissedTicks::skip ? period_ - late % period_ : period_);
  }

  void run() {
    arm(next_due(timer_.queue().tick_time().value_or(due_)));
    if (run_ != nullptr) return;  // its own callback has fired it, through the queue
    Run run{this, std::move(callback_)};
    run_ = &run;
    bool returned = false;
    const detail::ScopeExit finish([&] {
      if (run.owner == nullptr) return;
      run.owner->run_ = nullptr;
      if (returned) {
        run.owner->callback_.adopt(run.callback);
      } else {
        run.owner->timer_.cancel();
      }
    });
    if (run.callback) run.callback();
    returned = true;
  }

  void disown_run() noexcept {
    if (run_ != nullptr) std::exchange(run_, nullptr)->owner = nullptr;
  }

  BasicTimer<Queue> timer_;
  time_point due_{};
  duration period_{};
  Callback callback_;
  Run* run_ = nullptr;
  MissedTicks policy_ = MissedTicks::skip;
};

using PeriodicTimer = BasicPeriodicTimer<TimerQueue>;

}  // namespace tickheap
