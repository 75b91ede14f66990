#pragma once

#include <cstddef>

namespace bench {

/// Calls of `malloc` and `realloc` so far on this thread, from any library.
std::size_t allocations();

/// Bytes that the allocator has handed out, whether or not they have been touched.
std::size_t allocated_bytes();

}  // namespace bench
