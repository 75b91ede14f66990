#pragma once

#include <cassert>
#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "tickheap/function.hpp"

namespace tickheap {
namespace detail {

template <class T>
struct TaskResult {
  std::optional<T> value;

  void return_value(T result) { value.emplace(std::move(result)); }
  T take() { return std::move(*value); }
};

template <>
struct TaskResult<void> {
  void return_void() noexcept {}
  void take() noexcept {}
};

}  // namespace detail

/// A coroutine, which runs once it is awaited or started. Destroying the task cancels it: its
/// locals are destroyed, and with them whatever it is waiting for. It must not be destroyed while
/// it runs.
template <class T = void>
class [[nodiscard]] Task {
 public:
  // NOLINTNEXTLINE(readability-identifier-naming): the language fixes this name
  struct promise_type : detail::TaskResult<T> {
    std::exception_ptr error;
    Callback on_done;
    bool started = false;

    struct Finish : std::suspend_always {
      void await_suspend(std::coroutine_handle<promise_type> self) const noexcept {
        // It may destroy this coroutine, so it is moved out first.
        if (const Callback done = std::move(self.promise().on_done)) done();
      }
    };

    Task get_return_object() noexcept { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() const noexcept { return {}; }
    Finish final_suspend() const noexcept { return {}; }
    void unhandled_exception() noexcept { error = std::current_exception(); }
  };

  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}

  Task& operator=(Task&& other) noexcept {
    const Task old(std::exchange(handle_, std::exchange(other.handle_, nullptr)));
    return *this;
  }

  ~Task() {
    if (handle_) handle_.destroy();
  }

  /// Runs the coroutine, unless it has been started, until it first waits. Returns whether it is
  /// done. If not, `on_done` is called when it is; that may destroy the task, but must not throw.
  bool start(Callback on_done = nullptr) {
    assert(handle_);
    if (!std::exchange(handle_.promise().started, true)) handle_.resume();
    if (done()) return true;
    handle_.promise().on_done = std::move(on_done);
    return false;
  }

  bool done() const noexcept { return handle_ && handle_.done(); }

  /// What the coroutine returned, or what it threw. Pre: done.
  T result() {
    assert(done());
    if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
    return handle_.promise().take();
  }

  /// A task that ends without waiting does not suspend its awaiter, so a loop of them uses no
  /// stack.
  struct Awaiter {
    Task& task;

    bool await_ready() const noexcept { return task.done(); }
    bool await_suspend(std::coroutine_handle<> awaiter) const { return !task.start(awaiter); }
    T await_resume() const { return task.result(); }
  };

  Awaiter operator co_await() noexcept { return {*this}; }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Task(Handle handle) noexcept : handle_(handle) {}

  Handle handle_;
};

}  // namespace tickheap
