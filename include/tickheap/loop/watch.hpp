#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tickheap/function.hpp"
#include "tickheap/loop/event_loop.hpp"

namespace tickheap {

enum class Interest : std::uint8_t { none, read, write, read_write };

/// An error or a hang-up counts as both, since the next read or write reports it.
struct Ready {
  bool readable;
  bool writable;
};

/// Calls back in every turn while a descriptor is ready, until destroyed. The callback may destroy
/// it. It must outlive neither the descriptor, which it does not own, nor the loop. Loop thread
/// only.
class Watch {
 public:
  Watch() = default;
  /// Throws `std::system_error` if epoll cannot watch the descriptor.
  Watch(EventLoop& loop, int fd, Interest interest, Function<void(Ready)> callback);

  void set_interest(Interest interest);

 private:
  class State;
  struct Release {
    void operator()(State* state) const noexcept;
  };

  std::unique_ptr<State, Release> state_;
};

/// Receives signals as ordinary callbacks, on the loop's thread. It installs no handler: it blocks
/// the signals in the calling thread, until destroyed. So create it before any other thread, which
/// then inherits the mask.
class SignalWatch {
 public:
  SignalWatch(EventLoop& loop, const std::vector<int>& signals, Function<void(int)> callback);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

 private:
  std::vector<int> newly_blocked_;
  UniqueFd fd_;
  Watch watch_;
};

}  // namespace tickheap
