#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "tickheap/function.hpp"
#include "tickheap/loop/unique_fd.hpp"

namespace tickheap {

/// The way into a loop from other threads. It is shared, so it may outlive its loop.
class Mailbox {
 public:
  Mailbox();

  /// Queues `work` for the loop's thread, in order. Once the loop is gone, drops it and returns
  /// false. Any thread.
  bool post(Callback work);

  /// Whether the caller is the thread now running the loop. Any thread.
  bool in_loop_thread() const noexcept {
    return runner_.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

 private:
  friend class EventLoop;

  void wake() const noexcept;
  void take(std::vector<Callback>& into);
  std::vector<Callback> close();

  UniqueFd event_;
  std::atomic<std::thread::id> runner_{};
  std::atomic<bool> has_work_{false};
  std::mutex mutex_;
  std::vector<Callback> work_;
  bool closed_ = false;
};

}  // namespace tickheap
