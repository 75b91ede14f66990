#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "tickheap/detail/compiler.hpp"
#include "tickheap/detail/table.hpp"

namespace tickheap::detail {

/// Ids below this always get a dense slot, however few they are.
inline constexpr std::size_t always_dense = 4096;

/// The shape for a table that is to hold the timers of `table`, no smaller than `least`.
///
/// The dense part is the largest power of two that ids would fill to a quarter. So descriptors are
/// dense in whatever order they come, and ever-rising ids cost only what is live. The pool gets
/// `spare` free slots for each one in use, and a few more, so that moves are rare enough to pay
/// for.
inline TableShape shape_for(const Table& table, TableShape least, std::size_t spare) noexcept {
  std::array<std::size_t, 65> ids_by_width{};
  std::size_t handles = 0;
  std::size_t objects = 0;
  std::size_t ids = 0;
  std::size_t ids_below_least = 0;
  for (Slot slot = 0; slot < table.slots(); ++slot) {
    if (!table.in_use(slot)) continue;
    const Name name = table.name_of(slot);
    if (name.kind != TimerKind::id) {
      ++(name.kind == TimerKind::handle ? handles : objects);
      continue;
    }
    ++ids;
    ++ids_by_width[bit_width(name.value)];
    if (name.value < least.dense) ++ids_below_least;
  }

  std::size_t dense = least.dense;
  std::size_t dense_ids = ids_below_least;
  std::size_t ids_so_far = 0;
  for (unsigned width = 0; width < 32; ++width) {
    ids_so_far += ids_by_width[width];
    const std::size_t size = std::size_t{1} << width;
    if (ids_so_far > dense_ids && size > dense &&
        (size <= always_dense || ids_so_far >= size / 4)) {
      dense = size;
      dense_ids = ids_so_far;
    }
  }

  const std::size_t hashed = ids - dense_ids + handles;
  const std::size_t pooled = (hashed + objects) * (1 + spare) + dense / 64 + 8;
  return {dense, std::max(pooled, least.pooled), std::max(hashed, least.hashed)};
}

}  // namespace tickheap::detail
