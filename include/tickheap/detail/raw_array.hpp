#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <new>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace tickheap::detail {

/// Uninitialised, cache-line aligned storage for `capacity()` objects. It constructs and destroys
/// nothing, so pages that are never used are never touched. Large arrays ask for huge pages.
template <class T>
class RawArray {
 public:
  RawArray() = default;

  explicit RawArray(std::size_t capacity) : capacity_(capacity) {
    // An impossible size stays impossible, instead of wrapping, and so fails in `operator new`.
    constexpr std::size_t most = (std::numeric_limits<std::ptrdiff_t>::max() - line) / sizeof(T);
    const std::size_t bytes = std::min(capacity, most) * sizeof(T);
    std::size_t space = bytes + line;
    block_.reset(::operator new(space));
    void* start = block_.get();
    data_ = static_cast<T*>(std::align(line, bytes, start, space));
    advise_huge_pages(data_, bytes);
  }

  T* data() const noexcept { return data_; }
  std::size_t capacity() const noexcept { return capacity_; }
  T& operator[](std::size_t index) const noexcept { return data_[index]; }

  /// Makes room for `count` objects, keeping the bytes of the first `kept`.
  void grow(std::size_t count, std::size_t kept) {
    if (count <= capacity_) return;
    RawArray larger(std::max(count, 2 * capacity_));
    std::copy_n(data_, kept, larger.data_);
    *this = std::move(larger);
  }

  /// Takes the page faults now, so that no later call has to. Overwrites the contents.
  void prefault() noexcept { std::memset(static_cast<void*>(data_), 0, capacity_ * sizeof(T)); }

 private:
  static constexpr std::size_t line = std::max<std::size_t>(64, alignof(T));

  struct Free {
    void operator()(void* block) const noexcept { ::operator delete(block); }
  };

  static void advise_huge_pages([[maybe_unused]] void* start,
                                [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    if (std::align(huge_page, huge_page, start, bytes) != nullptr) {
      ::madvise(start, bytes - bytes % huge_page, MADV_HUGEPAGE);
    }
#endif
  }

  std::unique_ptr<void, Free> block_;
  T* data_ = nullptr;
  std::size_t capacity_ = 0;
};

}  // namespace tickheap::detail
