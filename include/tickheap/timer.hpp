#pragma once

#include <optional>
#include <utility>

#include "tickheap/timer_queue.hpp"

namespace tickheap {

/// A timer that you own: it needs no id, can be moved, and is cancelled when destroyed. Its
/// callback may destroy, move or restart it. It belongs to its queue's thread, and must not outlive
/// the queue.
template <class Queue>
class BasicTimer {
 public:
  using time_point = typename Queue::time_point;

  /// An idle timer.
  explicit BasicTimer(Queue& queue) noexcept : queue_(&queue) {}

  /// A started timer.
  template <class When, class F>
  BasicTimer(Queue& queue, When when, F&& callback) : BasicTimer(queue) {
    start(when, std::forward<F>(callback));
  }

  /// `other` becomes idle, and can be started again.
  BasicTimer(BasicTimer&& other) noexcept : queue_(other.queue_) { take(other); }

  BasicTimer& operator=(BasicTimer&& other) noexcept {
    if (this != &other) {
      const BasicTimer old(std::move(*this));
      queue_ = other.queue_;
      take(other);
    }
    return *this;
  }

  ~BasicTimer() {
    // The callback goes last: by then nothing in the queue refers to this object, unless the
    // destructor of a capture starts it again.
    while (slot_ != detail::no_slot) {
      Callback callback;
      queue_->remove(id(), &callback);
      queue_->engine_.object_gone(std::exchange(slot_, detail::no_slot));
    }
  }

  /// Starts the timer, replacing any deadline and callback that it has.
  template <class When, class F>
  TICKHEAP_INLINE void start(When when, F&& callback) {
    queue_->add(id(), when, std::forward<F>(callback));
  }

  /// Moves the deadline. Like `cancel` and `fire`, it returns false if the timer is idle.
  template <class When>
  bool adjust(When when) {
    return queue_->adjust(id(), when);
  }

  bool cancel() noexcept { return queue_->cancel(id()); }
  bool fire() { return queue_->fire(id()); }

  bool active() const noexcept { return queue_->contains(id()); }
  std::optional<time_point> deadline() const noexcept { return queue_->deadline(id()); }
  Queue& queue() const noexcept { return *queue_; }

 private:
  friend class BasicPeriodicTimer<Queue>;

  TimerId id() const noexcept { return TimerId(detail::Name::of_object(&slot_)); }

  void take(BasicTimer& other) noexcept {
    slot_ = std::exchange(other.slot_, detail::no_slot);
    if (slot_ != detail::no_slot) queue_->engine_.object_moved(&slot_);
  }

  mutable detail::Slot slot_ = detail::no_slot;  // the queue keeps it up to date
  Queue* queue_;
};

using Timer = BasicTimer<TimerQueue>;

}  // namespace tickheap
