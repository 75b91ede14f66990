#pragma once

#include <chrono>
#include <cstdint>

#include "timers/workload.hpp"

namespace bench {

struct DenseIds {
  static std::uint64_t of(Id id) { return id; }
};

/// Spread over all 64 bits, like session keys.
struct SparseIds {
  static std::uint64_t of(Id id) {
    const std::uint64_t mixed = (id + std::uint64_t{1}) * 0xbf58476d1ce4e5b9;
    return mixed ^ (mixed >> 29);
  }
};

/// For interfaces that count in milliseconds: to the nearest, and at least one.
inline int whole_milliseconds(Nanos timeout) {
  return static_cast<int>(std::max<std::uint64_t>(
      (static_cast<std::uint64_t>(timeout.count()) + 500'000) / 1'000'000, 1));
}

}  // namespace bench
