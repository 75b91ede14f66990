#include "support/allocation.hpp"

#include <malloc.h>

#include <cstdlib>
#include <limits>
#include <new>
#include <utility>

namespace {

constexpr std::size_t never = std::numeric_limits<std::size_t>::max();
constexpr std::ptrdiff_t no_cap = std::ptrdiff_t{1} << 40;

thread_local std::size_t count = 0;
thread_local std::size_t fail_from = never;
thread_local std::ptrdiff_t bytes = 0;
thread_local std::ptrdiff_t cap = no_cap;

}  // namespace

void* operator new(std::size_t size) {
  const bool fits = bytes <= cap && std::cmp_less_equal(size, cap - bytes);
  void* block = count < fail_from && fits ? std::malloc(size) : nullptr;
  if (block == nullptr) throw std::bad_alloc();
  ++count;
  bytes += static_cast<std::ptrdiff_t>(malloc_usable_size(block));
  return block;
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(size);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void operator delete(void* block) noexcept {
  bytes -= static_cast<std::ptrdiff_t>(malloc_usable_size(block));
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

namespace tickheap::testing {

std::size_t allocation_count() { return count; }
std::ptrdiff_t allocated_bytes() { return bytes; }

FailAllocations::FailAllocations(std::size_t allowed) { fail_from = count + allowed; }
FailAllocations::~FailAllocations() { fail_from = never; }

CapMemory::CapMemory(std::size_t growth) { cap = bytes + static_cast<std::ptrdiff_t>(growth); }
CapMemory::~CapMemory() { cap = no_cap; }

}  // namespace tickheap::testing
