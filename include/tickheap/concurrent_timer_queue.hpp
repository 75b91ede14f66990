#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "tickheap/detail/patient_lock.hpp"
#include "tickheap/detail/scope_exit.hpp"
#include "tickheap/timer_queue.hpp"

namespace tickheap {

/// A timer queue that any thread may call. It keeps `BasicTimerQueue`'s contract. Callbacks run,
/// and are destroyed, with no lock held.
///
/// One thread drives it: that thread waits for `poll_timeout` or until `next_wakeup`, then ticks.
/// If a deadline is then set that it would sleep past, the queue calls `wake`. For a queue with a
/// thread of its own, see `TimerThread`.
template <class Clock = std::chrono::steady_clock, class Observer = NoObserver>
class BasicConcurrentTimerQueue {
  using Queue = BasicTimerQueue<Clock, Observer>;
  using Lock = std::unique_lock<std::mutex>;

 public:
  using time_point = typename Queue::time_point;

  /// `wake` is called with no lock held, from the thread that set the deadline, perhaps from
  /// several at once. Its signal must last until the driver waits, as an eventfd's does.
  /// The observer is called with the lock held.
  explicit BasicConcurrentTimerQueue(Callback wake = nullptr, Clock clock = Clock(),
                                     Observer observer = Observer())
      : wake_(std::move(wake)), queue_(std::move(clock), std::move(observer)) {}

  BasicConcurrentTimerQueue(const BasicConcurrentTimerQueue&) = delete;
  BasicConcurrentTimerQueue& operator=(const BasicConcurrentTimerQueue&) = delete;
  ~BasicConcurrentTimerQueue() { clear(); }

  template <class When, class F>
  void add(TimerId id, When when, F&& callback) {
    detail::Storable<F> storable(std::forward<F>(callback));
    const time_point deadline = resolve(when);
    Callback replaced;
    Lock lock = locked();
    queue_.arm(id, Queue::key_of(deadline), storable, &replaced);
    wake_for(deadline, lock);
  }

  template <class When, class F>
  TimerHandle schedule(When when, F&& callback) {
    const TimerHandle handle{handles_issued_.fetch_add(1, std::memory_order_relaxed) + 1};
    add(handle, when, std::forward<F>(callback));
    return handle;
  }

  template <class When>
  bool adjust(TimerId id, When when) {
    const time_point deadline = resolve(when);
    Lock lock = locked();
    if (!queue_.adjust(id, deadline)) return false;
    wake_for(deadline, lock);
    return true;
  }

  /// Never waits for a callback: if this timer's has begun, the answer is false.
  bool cancel(TimerId id) {
    Callback removed;
    const Lock lock = locked();
    return queue_.remove(id, &removed);
  }

  /// On return the timer is not live, and its callback has finished and been destroyed, even if
  /// that callback armed the timer again. From that callback itself, it does not wait. Returns
  /// whether a timer was removed.
  bool cancel_and_wait(TimerId id) {
    Callback removed;
    Lock lock = locked();
    const bool must_wait = running_ == id && driver_ != std::this_thread::get_id();
    if (!must_wait) return queue_.remove(id, &removed);
    // The driver cancels for us as the callback ends, so that it cannot start it again first.
    Waiter waiter{waiters_};
    waiters_ = &waiter;
    finished_.wait(lock, [&] { return waiter.done; });
    removed = std::move(waiter.removed);
    return waiter.cancelled;
  }

  /// While one tick is running, any other does nothing and returns 0.
  std::size_t tick() { return tick(now()); }
  std::size_t tick(time_point now, std::size_t budget = Queue::no_budget) {
    Lock lock = locked();
    return queue_.tick_with(now, budget, [&](detail::Slot slot) {
      const TimerId id(queue_.engine_.name_of(slot));
      running_ = id;
      driver_ = std::this_thread::get_id();
      const detail::ScopeExit finish([&] {
        lock.lock();  // not patiently: every due timer is waiting for this thread
        finish_run(id);
      });
      const Callback destroyed_before_locking = queue_.engine_.extract(slot);
      lock.unlock();
      if (destroyed_before_locking) destroyed_before_locking();
    });
  }

  // Asking either of these two tells the queue how long the driver will sleep.
  int poll_timeout() { return poll_timeout(now()); }
  int poll_timeout(time_point now) { return poll_milliseconds(next_wakeup(), now); }
  std::optional<time_point> next_wakeup() {
    const Lock lock = locked();
    const std::optional<time_point> wakeup = queue_.next_wakeup();
    asleep_until_ = wakeup.value_or(time_point::max());
    return wakeup;
  }

  std::optional<time_point> next_deadline() const {
    const Lock lock = locked();
    return queue_.next_deadline();
  }

  std::optional<time_point> deadline(TimerId id) const {
    const Lock lock = locked();
    return queue_.deadline(id);
  }

  bool contains(TimerId id) const { return deadline(id).has_value(); }
  bool empty() const { return size() == 0; }

  std::size_t size() const {
    const Lock lock = locked();
    return queue_.size();
  }

  void clear() {
    std::vector<Callback> removed;
    const Lock lock = locked();
    removed = queue_.extract_all();
  }

  void reserve(std::size_t count, Ids ids = Ids::dense) {
    const Lock lock = locked();
    queue_.reserve(count, ids);
  }

  void shrink_to_fit() {
    const Lock lock = locked();
    queue_.shrink_to_fit();
  }

  time_point now() const { return queue_.now(); }
  Clock& clock() noexcept { return queue_.clock(); }

  /// A copy of the observer.
  Observer observer() const {
    const Lock lock = locked();
    return queue_.observer();
  }

 private:
  /// A thread in `cancel_and_wait`.
  struct Waiter {
    Waiter* next = nullptr;
    bool done = false;
    bool cancelled = false;
    Callback removed = nullptr;
  };

  Lock locked() const { return detail::lock_patiently(mutex_); }

  template <class When>
  time_point resolve(When when) {
    return deadline_on(queue_.clock(), when);
  }

  void wake_for(time_point deadline, Lock& lock) {
    if (TICKHEAP_LIKELY(deadline >= asleep_until_)) return;
    asleep_until_ = time_point::min();  // once is enough: the driver will ask again
    lock.unlock();
    if (wake_) wake_();
  }

  void finish_run(TimerId id) noexcept {
    running_.reset();
    if (TICKHEAP_LIKELY(waiters_ == nullptr)) return;
    waiters_->cancelled = queue_.remove(id, &waiters_->removed);
    for (; waiters_ != nullptr; waiters_ = waiters_->next) waiters_->done = true;
    finished_.notify_all();
  }

  const Callback wake_;
  std::atomic<std::uint64_t> handles_issued_{0};
  mutable std::mutex mutex_;  // guards all below
  time_point asleep_until_ = time_point::max();
  std::optional<TimerId> running_;
  std::thread::id driver_;
  Waiter* waiters_ = nullptr;
  std::condition_variable finished_;
  Queue queue_;
};

using ConcurrentTimerQueue = BasicConcurrentTimerQueue<>;

}  // namespace tickheap
