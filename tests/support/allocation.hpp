#pragma once

// Watches the global `operator new`, which allocation.cpp replaces. Counts are per thread.

#include <cstddef>

namespace tickheap::testing {

std::size_t allocation_count();

/// Bytes allocated and not yet freed.
std::ptrdiff_t allocated_bytes();

/// While it lives, every allocation after the first `allowed` throws `std::bad_alloc`.
class FailAllocations {
 public:
  explicit FailAllocations(std::size_t allowed);
  FailAllocations(const FailAllocations&) = delete;
  FailAllocations& operator=(const FailAllocations&) = delete;
  ~FailAllocations();
};

}  // namespace tickheap::testing
