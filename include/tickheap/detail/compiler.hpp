#pragma once

#include <cstdint>

// Hints for GCC and Clang. They shape the fast paths and never change a result.
#define TICKHEAP_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define TICKHEAP_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)
// For a fast path that is shorter than a call to it, and which a large source file would not
// inline.
#define TICKHEAP_INLINE [[gnu::always_inline]]

namespace tickheap::detail {

inline void prefetch(const void* address) noexcept {
  __builtin_prefetch(address);
  __asm__ volatile("");  // or GCC deletes calls to a function that does nothing but prefetch
}

/// One step of a wait for another thread.
inline void spin_once() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

/// Index of the lowest set bit. Pre: `bits != 0`.
inline unsigned lowest_bit(std::uint64_t bits) noexcept {
  return static_cast<unsigned>(__builtin_ctzll(bits));
}

/// The number of bits needed to write `value`; 0 for 0.
constexpr unsigned bit_width(std::uint64_t value) noexcept {
  return value == 0 ? 0 : 64 - static_cast<unsigned>(__builtin_clzll(value));
}

/// All ones if `condition` holds, else zero: selects without a branch.
constexpr std::uint64_t mask_if(bool condition) noexcept {
  return std::uint64_t{0} - static_cast<std::uint64_t>(condition);
}

/// A word whose lowest `count` bits are set.
constexpr std::uint64_t low_bits(unsigned count) noexcept {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

}  // namespace tickheap::detail
