#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "tickheap/detail/compiler.hpp"
#include "tickheap/detail/raw_array.hpp"
#include "tickheap/detail/record.hpp"

namespace tickheap::detail {

/// Finds slots by a 32-bit hash: open addressing, linear probing, at most half full. The keys
/// themselves are in the table, so a cell is 8 bytes.
class IdMap {
 public:
  using Hash = std::uint32_t;

  explicit IdMap(std::size_t capacity)
      : mask_(low_bits(bit_width(2 * capacity + 7))), cells_(mask_ + 1) {
    std::uninitialized_fill_n(cells_.data(), mask_ + 1, Cell{0, no_slot});
  }

  /// A hash of 31 bits. Two rounds of multiply and fold, so that no stride clusters. With an
  /// address as the seed, a remote peer cannot pick values that do.
  static Hash scatter(std::uint64_t value, std::uint64_t seed) noexcept {
    constexpr std::uint64_t odd_golden_ratio = 0x9e3779b97f4a7c15;
    std::uint64_t mixed = (value ^ seed) * odd_golden_ratio;
    mixed = (mixed ^ (mixed >> 32)) * odd_golden_ratio;
    return static_cast<Hash>(mixed >> 33);
  }

  /// The slot with this hash that `matches` accepts, or `no_slot`.
  template <class Matches>
  Slot find(Hash hash, Matches matches) const noexcept {
    return cells_[probe(hash, matches)].slot;
  }

  /// Makes room for one more, so that `insert` cannot fail.
  void make_room() {
    if (TICKHEAP_UNLIKELY(2 * size_ > mask_)) grow();
  }

  void insert(Hash hash, Slot slot) noexcept {
    std::size_t at = hash & mask_;
    while (cells_[at].slot != no_slot) at = next(at);
    cells_[at] = {hash, slot};
    ++size_;
  }

  /// Later cells shift back into the gap, so there are no tombstones. Pre: the slot is present.
  void erase(Hash hash, Slot slot) noexcept {
    std::size_t gap = probe(hash, [slot](Slot other) { return other == slot; });
    for (std::size_t at = next(gap); cells_[at].slot != no_slot; at = next(at)) {
      const bool gap_is_on_its_path = ((at - cells_[at].hash) & mask_) >= ((at - gap) & mask_);
      cells_[gap] = cells_[at];
      gap = gap_is_on_its_path ? at : gap;
    }
    cells_[gap].slot = no_slot;
    --size_;
  }

 private:
  struct Cell {
    Hash hash;
    Slot slot;
  };

  std::size_t next(std::size_t at) const noexcept { return (at + 1) & mask_; }

  template <class Matches>
  std::size_t probe(Hash hash, Matches matches) const noexcept {
    for (std::size_t at = hash & mask_;; at = next(at)) {
      const Cell cell = cells_[at];
      if (cell.slot == no_slot || (cell.hash == hash && matches(cell.slot))) return at;
    }
  }

  [[gnu::noinline]] void grow() {
    IdMap larger(size_);
    for (std::size_t at = 0; at <= mask_; ++at) {
      if (cells_[at].slot != no_slot) larger.insert(cells_[at].hash, cells_[at].slot);
    }
    *this = std::move(larger);
  }

  std::size_t mask_;
  RawArray<Cell> cells_;
  std::size_t size_ = 0;
};

}  // namespace tickheap::detail
