#pragma once

#include <stdexcept>

namespace tickheap::testing {

/// For checks that also run in a fuzzer, where there is no test framework.
inline void require(bool condition, const char* promise) {
  if (!condition) throw std::logic_error(promise);
}

}  // namespace tickheap::testing
