#pragma once

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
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
    disown_run();
    period_ = other.period_;
    policy_ = other.policy_;
    run_ = std::exchange(other.run_, nullptr);
    if (run_ != nullptr) run_->owner = this;
    timer_ = std::move(other.timer_);  // last, since it destroys the old callback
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
    Queue& queue = timer_.queue();
    Callback destroyed_last;
    queue.arm(timer_.id(), queue.key_for(first), storable, &destroyed_last);
    queue.engine_.make_periodic(timer_.slot_, repeat);
    period_ = std::max(saturating_ceil<duration>(period), duration(1));
    policy_ = policy;
    disown_run();
  }

  /// Moves the next run, and so the phase. Like `cancel`, it returns false if the timer is idle.
  template <class When>
  bool adjust(When when) {
    return timer_.adjust(when);
  }

  bool cancel() noexcept {
    disown_run();
    return timer_.cancel();
  }

  bool active() const noexcept { return timer_.active(); }
  /// When the next run is due.
  std::optional<time_point> deadline() const noexcept { return timer_.deadline(); }

 private:
  /// A run in progress. The callback is out of the queue meanwhile, and so outlives whatever it
  /// does to its timer.
  struct Run {
    BasicPeriodicTimer* owner;
  };

  static void repeat(detail::Slot& home, detail::Key due) {
    static_assert(std::is_standard_layout_v<BasicPeriodicTimer> &&
                  offsetof(BasicPeriodicTimer, timer_.slot_) == 0);
    reinterpret_cast<BasicPeriodicTimer&>(home).run(Queue::time_of(due));
  }

  time_point next_due(time_point due) const noexcept {
    const time_point now = timer_.queue().tick_time().value_or(due);
    const duration late = time_until(now, due);
    if (late < period_ || policy_ == MissedTicks::burst) return saturating_add(due, period_);
    return saturating_add(now, policy_ == MissedTicks::skip ? period_ - late % period_ : period_);
  }

  void run(time_point due) {
    Queue& queue = timer_.queue();
    const detail::Key next = Queue::key_of(next_due(due));
    queue.engine_.renew(timer_.slot_, next);
    queue.notify(TimerAction::add, timer_.slot_, std::nullopt, next);
    if (run_ != nullptr) return;  // its own callback has fired it, through the queue
    Run run{this};
#pragma GCC diagnostic push
#if __GNUC__ >= 12
#pragma GCC diagnostic ignored "-Wdangling-pointer"  // `finish` or `disown_run` clears it
#endif
    run_ = &run;
#pragma GCC diagnostic pop
    Callback callback = queue.engine_.borrow(timer_.slot_);
    bool returned = false;
    const detail::ScopeExit finish([&] {
      if (run.owner == nullptr) return;
      run.owner->run_ = nullptr;
      if (returned) {
        queue.engine_.restore(run.owner->timer_.slot_, callback);
      } else {
        run.owner->timer_.cancel();
      }
    });
    if (callback && run.owner != nullptr) callback();
    returned = true;
  }

  void disown_run() noexcept {
    if (run_ != nullptr) std::exchange(run_, nullptr)->owner = nullptr;
  }

  BasicTimer<Queue> timer_;
  duration period_{};
  Run* run_ = nullptr;
  MissedTicks policy_ = MissedTicks::skip;
};

using PeriodicTimer = BasicPeriodicTimer<TimerQueue>;

}  // namespace tickheap
