#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tickheap/detail/compiler.hpp"
#include "tickheap/detail/raw_array.hpp"
#include "tickheap/detail/record.hpp"

namespace tickheap::detail {

/// The timers of one granule, sorted in one go and then consumed from the front.
class SortedRun {
 public:
  /// The low half of a deadline above a slot, so that most comparisons are of one word.
  using Item = std::uint64_t;
  static constexpr unsigned most_granule_bits = 32;

  static Item item(Key deadline, Slot slot) noexcept { return deadline << 32 | slot; }
  static Slot slot_of(Item item) noexcept { return static_cast<Slot>(item); }

  bool empty() const noexcept { return next_ == end_; }
  Slot front() const noexcept { return slot_of(*next_); }
  Slot pop() noexcept { return real_slot(slot_of(*next_++)); }

  /// Marks the items up to a deadline in the run's granule, so that each needs only one test.
  void release_until(Key deadline) noexcept { released_ = item(deadline, no_slot); }
  void release_none() noexcept { released_ = 0; }
  bool front_is_released() const noexcept { return !empty() && *next_ < released_; }

  /// Returns room for `count` unsorted items. Pre: empty.
  Item* prepare(std::size_t count) {
    assert(empty());
    if (TICKHEAP_UNLIKELY(count > room_)) {
      unsorted_.grow(count + 1, 0);  // sorting puts a sentinel after the last
      sorted_.grow(count + 1, 0);
      bins_.grow(std::size_t{1} << bin_bits(count), 0);
      room_ = count;
    }
    return unsorted_.data();
  }

  /// Sorts the first `count` prepared items, whose deadlines differ only in the low `key_bits`.
  /// O(n) for scattered deadlines, O(n log n) at worst.
  void sort(std::size_t count, unsigned key_bits, const Record* records) noexcept {
    Item* run = unsorted_.data();
    if (count > few) {
      run = sorted_.data();
      distribute(count, key_bits);
    }
    const auto less = [records](Item a, Item b) {
      if (TICKHEAP_LIKELY((a ^ b) >> 32 != 0)) return a < b;
      return FiringOrder::less(records[slot_of(a)], records[slot_of(b)]);
    };
    if (!finish_by_insertion(run, count, less)) std::sort(run, run + count, less);
    next_ = run;
    end_ = run + count;
  }

 private:
  static constexpr std::size_t few = 3;

  /// About two bins per item: most items are then alone in theirs.
  static unsigned bin_bits(std::size_t count) noexcept {
    return std::clamp(bit_width(count + count / 2), 4U, 16U);
  }

  /// A stable counting sort on the leading bits.
  void distribute(std::size_t count, unsigned key_bits) noexcept {
    const unsigned bits = std::min(bin_bits(count), key_bits);
    const unsigned shift = 32 + key_bits - bits;
    const std::size_t mask = low_bits(bits);
    std::uint32_t* const bins = bins_.data();
    const Item* const from = unsorted_.data();
    Item* const to = sorted_.data();
    std::fill_n(bins, mask + 1, 0);
    for (std::size_t i = 0; i < count; ++i) ++bins[(from[i] >> shift) & mask];
    std::uint32_t total = 0;
    for (std::uint32_t* group = bins; group <= bins + mask; group += 16) {
      for (unsigned bin = 0; bin < 16; ++bin) total += std::exchange(group[bin], total);
    }
    for (std::size_t i = 0; i < count; ++i) to[bins[(from[i] >> shift) & mask]++] = from[i];
  }

  /// Gives up, returning false, as soon as the items prove to be far from sorted.
  ///
  /// The larger of each two neighbours is carried on, with no branch. That orders the bins that
  /// hold two items, each of which would cost an insertion a mispredicted branch.
  template <class Less>
  static bool finish_by_insertion(Item* run, std::size_t count, Less less) noexcept {
    run[count] = ~Item{0};
    std::size_t moves = 0;
    Item carried = run[0];
    Item passed = no_slot;  // only an item above this has a later deadline than all before it
    for (std::size_t i = 0; i < count; ++i) {
      const Item next = run[i + 1];
      const Item item = next < carried ? next : carried;
      carried = next < carried ? carried : next;
      if (TICKHEAP_LIKELY(item > passed)) {
        run[i] = item;
        passed = item | no_slot;
        continue;
      }
      std::size_t hole = i;
      for (; hole > 0 && less(item, run[hole - 1]); --hole) run[hole] = run[hole - 1];
      run[hole] = item;
      moves += i - hole;
      if (moves > 8 * count) {
        run[i + 1] = carried;
        return false;
      }
    }
    return true;
  }

  const Item* next_ = nullptr;
  const Item* end_ = nullptr;
  Item released_ = 0;
  std::size_t room_ = 0;
  RawArray<Item> unsorted_;
  RawArray<Item> sorted_;
  RawArray<std::uint32_t> bins_;
};

}  // namespace tickheap::detail
