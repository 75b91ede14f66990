#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>

#include "tickheap/function.hpp"

namespace tickheap::http::detail {

/// A streamed reply's bytes, between the thread that writes them and the loop that sends them.
/// Any thread.
class StreamBuffer {
 public:
  enum class State : std::uint8_t { open, ended, broken, overflowed, cancelled };

  StreamBuffer(std::size_t limit, const std::stop_token& cancellation)
      : limit_(limit), on_cancel_(cancellation, [this] { close(State::cancelled); }) {}

  // The writer's side.

  /// Returns whether it is open and has room for more.
  bool write(std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    if (state_ == State::open && bytes_.size() > limit_) state_ = State::overflowed;
    if (state_ != State::open) return false;
    bytes_.append(bytes);
    return !is_full();
  }

  /// Only the first close counts.
  void close(State state) {
    const std::scoped_lock lock(mutex_);
    if (state_ == State::open) state_ = state;
    changed_.notify_all();
  }

  State state() const {
    const std::scoped_lock lock(mutex_);
    return state_;
  }

  bool is_ready() const {
    const std::scoped_lock lock(mutex_);
    return state_ != State::open || !is_full();
  }

  bool wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return state_ != State::open || !is_full(); });
    return state_ == State::open;
  }

  /// Returns the waiter that it replaces, to be destroyed outside the lock.
  Callback exchange_waiter(Callback waiter) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(waiter_, std::move(waiter));
  }

  // The loop's side.

  /// Swaps all that is written into the empty `bytes`, and returns the state at that moment.
  State take(std::string& bytes) {
    const std::scoped_lock lock(mutex_);
    bytes.swap(bytes_);
    changed_.notify_all();
    return state_;
  }

 private:
  static constexpr std::size_t high_water = std::size_t{64} << 10;

  bool is_full() const noexcept { return bytes_.size() >= high_water; }

  const std::size_t limit_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  State state_ = State::open;
  std::string bytes_;
  Callback waiter_;
  std::stop_callback<Callback> on_cancel_;
};

}  // namespace tickheap::http::detail
