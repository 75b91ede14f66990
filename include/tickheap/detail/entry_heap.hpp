#pragma once

#include <cstddef>

#include "tickheap/detail/heap_array.hpp"
#include "tickheap/detail/record.hpp"

namespace tickheap::detail {

/// A min-heap of entries that go stale where they lie. Stale ones are dropped when they reach the
/// top, or all at once when that is cheaper.
class EntryHeap {
 public:
  bool empty() const noexcept { return heap_.empty(); }

  /// The first entry, which may be stale. Pre: not empty.
  const Entry& peek() const noexcept { return heap_[0]; }

  /// The first current entry, or null.
  const Entry* top(Columns table) noexcept {
    while (!empty() && !peek().current(table)) drop_stale_top(table);
    return empty() ? nullptr : &peek();
  }

  [[gnu::noinline]] void push(const Entry& entry, Columns table) {
    if (heap_.size() >= purge_at_) purge(table);
    heap_.push(entry, FiringOrder{});
  }

  [[gnu::noinline]] void pop() noexcept { heap_.erase(0, FiringOrder{}); }

 private:
  static constexpr std::size_t small = 64;

  [[gnu::noinline]] void drop_stale_top(Columns table) noexcept {
    // Popping an eighth of a large heap costs about as much as rebuilding it.
    if (++stale_pops_ > small + heap_.size() / 8) {
      purge(table);
    } else {
      pop();
    }
  }

  void purge(Columns table) noexcept {
    heap_.erase_if([table](const Entry& entry) { return !entry.current(table); }, FiringOrder{});
    purge_at_ = 2 * heap_.size() + small;
    stale_pops_ = 0;
  }

  HeapArray<Entry> heap_;
  std::size_t purge_at_ = small;
  std::size_t stale_pops_ = 0;
};

}  // namespace tickheap::detail
