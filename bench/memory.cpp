#include "memory.hpp"

#include <malloc.h>

namespace {
thread_local std::size_t allocation_count = 0;
}

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming, *-declaration-parameter-name)
extern "C" {

void* __libc_malloc(std::size_t size);
void* __libc_realloc(void* block, std::size_t size);

void* malloc(std::size_t size) noexcept {
  ++allocation_count;
  return __libc_malloc(size);
}

void* realloc(void* block, std::size_t size) noexcept {
  ++allocation_count;
  return __libc_realloc(block, size);
}
}
// NOLINTEND(*-reserved-identifier, *-identifier-naming, *-declaration-parameter-name)

std::size_t bench::allocations() { return allocation_count; }

std::size_t bench::allocated_bytes() {
  const auto info = ::mallinfo2();
  return info.uordblks + info.hblkhd;
}
