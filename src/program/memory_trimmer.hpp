#pragma once

#include <malloc.h>

#include <atomic>
#include <cstddef>

#include "tickheap/http/server.hpp"
#include "tickheap/timer.hpp"

namespace tickheap::program {

/// Gives memory back to the system after a crowd has left, which glibc does not do by itself. It
/// looks only in the seconds after a close, so an idle server stays asleep.
class MemoryTrimmer {
 public:
  explicit MemoryTrimmer(http::Server& server) : server_(server), timer_(server.loop().timers()) {}

  /// Any loop's thread.
  void connection_closed() {
    if (const std::size_t held = server_.size(); held > peak_) peak_ = held;
    if (looking_ || looking_.exchange(true)) return;
    server_.loop().post([this] { timer_.start(std::chrono::seconds(5), [this] { look(); }); });
  }

 private:
  static constexpr std::size_t crowd = 100;

  void look() {
    const std::size_t left = server_.size();
    if (peak_ < crowd || left > peak_ / 4) return stop_looking(left);
    peak_ = left > 0 ? std::max(left, crowd) : 0;
    server_.shrink_to_fit();
    timer_.start(std::chrono::milliseconds(100), [this, left] {
      ::malloc_trim(0);
      stop_looking(left);
    });
  }

  void stop_looking(std::size_t seen) {
    looking_ = false;
    if (server_.size() < seen) connection_closed();
  }

  http::Server& server_;
  Timer timer_;
  std::atomic<bool> looking_{false};
  std::atomic<std::size_t> peak_{0};  // since the last trim; a lost update costs little
};

}  // namespace tickheap::program
