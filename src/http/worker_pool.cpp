#include "http/worker_pool.hpp"

namespace tickheap::http::detail {

WorkerPool::~WorkerPool() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

bool WorkerPool::submit(Callback job) {
  const std::scoped_lock lock(mutex_);
  if (most_threads_ == 0 ||
      (unfinished_ >= most_threads_ && unfinished_ - most_threads_ >= longest_queue_)) {
    return false;
  }
  if (unfinished_ >= threads_.size() && threads_.size() < most_threads_)
    threads_.emplace_back([this] { work(); });
  queue_.push_back(std::move(job));
  ++unfinished_;
  changed_.notify_one();
  return true;
}

void WorkerPool::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (stopping_) return;
    Callback job = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    --unfinished_;
  }
}

}  // namespace tickheap::http::detail
