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

/// While it lives, an allocation throws `std::bad_alloc` if it would take the bytes held to more
/// than `growth` above what they are now.
class CapMemory {
 public:
  explicit CapMemory(std::size_t growth);
  CapMemory(const CapMemory&) = delete;
  CapMemory& operator=(const CapMemory&) = delete;
  ~CapMemory();
};

}  // namespace tickheap::testing
