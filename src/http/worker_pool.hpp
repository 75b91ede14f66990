#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "tickheap/function.hpp"

namespace tickheap::http::detail {

/// Threads for blocking work, started as they are needed, behind a bounded queue. Any thread.
class WorkerPool {
 public:
  WorkerPool(unsigned most_threads, std::size_t longest_queue) noexcept
      : most_threads_(most_threads), longest_queue_(longest_queue) {}
  /// Waits for the jobs that are running, and drops the others.
  ~WorkerPool();

  /// Returns false if the queue is full. The job must not throw.
  bool submit(Callback job);

 private:
  void work();

  const unsigned most_threads_;
  const std::size_t longest_queue_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Callback> queue_;
  std::size_t unfinished_ = 0;  // queued or running
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace tickheap::http::detail
