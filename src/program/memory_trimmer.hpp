#pragma once

#include <malloc.h>

#include <atomic>
#include <numeric>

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
    if (looking_.load(std::memory_order_relaxed) || looking_.exchange(true)) return;
    peak_ = std::max(peak_, connections());
    server_.loop().post([this] { timer_.start(std::chrono::seconds(5), [this] { look(); }); });
  }

 private:
  static constexpr std::uint64_t crowd = 100;

  std::uint64_t connections() const {
    const auto by_phase = server_.stats().connections;
    return std::reduce(by_phase.begin(), by_phase.end());
  }

  void look() {
    const std::uint64_t left = connections();
    if (peak_ < crowd || left > peak_ / 4) return stop_looking(left);
    peak_ = left > 0 ? std::max(left, crowd) : 0;
    server_.shrink_to_fit();
    timer_.start(std::chrono::milliseconds(100), [this, left] {
      ::malloc_trim(0);
      stop_looking(left);
    });
  }

  void stop_looking(std::uint64_t seen) {
    looking_ = false;
    if (connections() < seen) connection_closed();
  }

  http::Server& server_;
  Timer timer_;
  std::atomic<bool> looking_{false};
  std::uint64_t peak_ = 0;  // belongs to whoever set `looking_`
};

}  // namespace tickheap::program
