#pragma once

// The far future: slots filed, unsorted, by the leading digits of their deadlines.
//
// A level-0 bucket spans one granule (about 1 ms), and each level's buckets are 256 times wider
// than the last. A level is a ring of 512 buckets that covers the wider bucket the cursor is in
// *and the next one*. That overlap is what lets the next wide bucket be emptied into the level
// below over many ticks, before it is due.
//
// Invariant: every occupied bucket starts after the cursor.

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tickheap/detail/chunk_pool.hpp"
#include "tickheap/detail/compiler.hpp"
#include "tickheap/detail/record.hpp"

namespace tickheap::detail {

class Buckets {
  struct Bucket {
    Key floor = last_key;
    Slot* free = nullptr;  // in the newest chunk
  };

 public:
  /// A bucket's number, as records hold it.
  using Index = unsigned;

  static constexpr unsigned digit_bits = 8;
  static constexpr unsigned least_granule_bits = 8;  // keeps an Index within Record::bucket_bits

  Buckets(unsigned granule_bits, Key now)
      : granule_bits_(granule_bits),
        buckets_(first_index + ring * ((64 - granule_bits + digit_bits - 1) / digit_bits)),
        tags_(buckets_.size()) {
    assert(granule_bits >= least_granule_bits);
    buckets_[Record::in_intake >> Record::bucket_shift].floor = 0;
    starts_.fill(last_key);
    set_cursor(now);
  }

  unsigned granule_bits() const noexcept { return granule_bits_; }
  /// The last key of the current granule. Only later keys can be filed.
  Key cursor() const noexcept { return cursor_; }
  /// The last key before the first occupied bucket.
  Key horizon() const noexcept { return horizon_; }
  /// How many entries there are, stale ones included.
  std::size_t entries() const noexcept { return entries_; }
  /// A bit for each level that has an occupied bucket.
  unsigned occupied_levels() const noexcept { return occupied_levels_; }

  /// The last key before any deadline that was filed in the bucket. A timer whose deadline is above
  /// its bucket's floor can stay there. So an unfiled timer's floor is the last key, and that of
  /// one in the intake is zero.
  Key floor(Index index) const noexcept { return buckets_[index].floor; }

  // These three are about the first occupied bucket of a level. Pre: it has one.
  Index first(unsigned level) const noexcept {
    return index_at(level, starts_[level] >> shift(level));
  }
  Key first_start(unsigned level) const noexcept { return starts_[level]; }
  Key first_last(unsigned level) const noexcept { return starts_[level] | low_bits(shift(level)); }

  /// Whether the level below covers the level's first bucket, so that it can be emptied there.
  bool first_is_ripe(unsigned level) const noexcept {
    return level > 0 && starts_[level] <= reach_[level - 1];
  }

  /// The level of the bucket that starts first; of several, the widest. Pre: there is one.
  unsigned earliest_level() const noexcept {
    unsigned level = bit_width(occupied_levels_) - 1;
    while (starts_[level] != horizon_ + 1) --level;
    return level;
  }

  /// The next occupied bucket after `index`, going round all levels. Pre: there is one.
  Index next_occupied(Index index) const noexcept {
    const unsigned from =
        index < first_index ? 0 : (index - first_index + 1) % (most_levels * ring);
    return first_index + next_bit(0, most_levels * ring, from);
  }

  bool occupied(Index index) const noexcept { return buckets_[index].free != nullptr; }

  /// Pre, for these three: the bucket is occupied.
  const Chunk& oldest_chunk(Index index) const noexcept { return *newest(index)->next; }

  std::size_t oldest_count(Index index) const noexcept {
    const Chunk& oldest = oldest_chunk(index);
    if (oldest.next != &oldest) return oldest.count;
    return static_cast<std::size_t>(buckets_[index].free - oldest.slots);
  }

  std::size_t chunk_count(Index index) const noexcept {
    return std::size_t{newest(index)->serial - oldest_chunk(index).serial} + 1;
  }

  /// Moves the cursor forward to the granule of `now`. Pre: no occupied bucket starts before its
  /// end.
  void advance(Key now) noexcept {
    if (now <= cursor_) return;
    if ((now ^ cursor_) >> shift(1) == 0) {
      cursor_ = now | low_bits(granule_bits_);
    } else {
      set_cursor(now);
    }
  }

  /// Whether a timer with this tag can wait where it is.
  auto stay_test() const noexcept {
    return [buckets = buckets_.data()](Key deadline, std::uint64_t tag) {
      return deadline > buckets[(tag & Record::bucket_bits) >> Record::bucket_shift].floor;
    };
  }

  /// Files one slot by its record's deadline, and tags the record. Pre: that is after the cursor.
  [[gnu::noinline]] void file(Slot slot, Record& record) {
    const unsigned level = level_of(record.deadline, 0);
    const Index index = index_at(level, record.deadline >> shift(level));
    if (!occupied(index)) {
      occupy(index, level, record.deadline);
    } else if (Chunk::is_full(buckets_[index].free)) {
      append_chunk(index, tags_[index]);
    }
    push(buckets_[index], tags_[index], slot, record);
    ++entries_;
  }

  /// Files slots for as long as that is simple: the deadline is after `after`, and the bucket has
  /// room. Returns the first that it left. With no calls in it, the loop keeps its values in
  /// registers.
  [[gnu::noinline]] const Slot* file_while_simple(const Slot* first, const Slot* end,
                                                  Record* records, Key after) noexcept {
    Bucket* const buckets = buckets_.data() + first_index;
    const std::uint16_t* const tags = tags_.data() + first_index;
    const Key reach0 = reach_[0];
    const Key reach1 = reach_[1];
    const unsigned granule_bits = granule_bits_;
    const Slot* next = first;
    for (; next != end; ++next) {
      Record& record = records[*next];
      const Key deadline = record.deadline;
      if (TICKHEAP_UNLIKELY(deadline <= after)) break;
      // Among the first three the level is hard to predict, so it is computed without branches.
      std::size_t level = std::size_t{deadline > reach0} + std::size_t{deadline > reach1};
      if (TICKHEAP_UNLIKELY(deadline > reach_[2])) level = level_of(deadline, 3);
      const std::size_t index =
          level * ring + (deadline >> (granule_bits + digit_bits * level)) % ring;
      if (TICKHEAP_UNLIKELY(Chunk::is_full(buckets[index].free))) break;
      push(buckets[index], tags[index], *next, record);
    }
    entries_ += static_cast<std::size_t>(next - first);
    return next;
  }

  /// Gives entries filed from now on a different tag from those already in the bucket.
  /// Pre: the bucket is occupied, and all its chunks have one tag.
  void start_sweep(Index index) {
    append_chunk(index, static_cast<std::uint16_t>(tags_[index] ^ Record::sweep_bit));
  }

  bool has_unswept_chunk(Index index) const noexcept {
    return occupied(index) && oldest_chunk(index).tag != tags_[index];
  }

  /// Pre: the bucket is occupied.
  void drop_oldest_chunk(Index index) noexcept {
    entries_ -= oldest_count(index);
    Chunk* last = newest(index);
    Chunk* oldest = std::exchange(last->next, last->next->next);
    pool_.release(oldest);
    if (oldest == last) vacate(index);
  }

  void reserve(std::size_t entries) { pool_.reserve(entries / Chunk::capacity); }

 private:
  static constexpr Index first_index = 2;
  static constexpr unsigned ring = 2U << digit_bits;
  static constexpr unsigned most_levels = (64 - least_granule_bits) / digit_bits;

  unsigned shift(unsigned level) const noexcept { return granule_bits_ + digit_bits * level; }

  unsigned level_of(Key deadline, unsigned least) const noexcept {
    while (deadline > reach_[least]) ++least;
    return least;
  }

  static Index index_at(unsigned level, Key number) noexcept {
    return first_index + level * ring + static_cast<unsigned>(number % ring);
  }

  Chunk* newest(Index index) const noexcept { return Chunk::around(buckets_[index].free); }

  void set_cursor(Key now) noexcept {
    cursor_ = now | low_bits(granule_bits_);
    for (unsigned level = 0; level < most_levels; ++level) {
      const Key parent = low_bits(shift(level + 1));
      reach_[level] = (now | parent) == last_key ? last_key : (now | parent) + 1 + parent;
    }
  }

  /// The first set bit at or after `from`, going round the `count` bits that start at `base`.
  /// Both bits are counted from `base`. Returns `count` if none is set.
  unsigned next_bit(unsigned base, unsigned count, unsigned from) const noexcept {
    unsigned word = from / 64;
    std::uint64_t bits = occupancy_[base / 64 + word] & ~low_bits(from % 64);
    for (unsigned left = count / 64; bits == 0; --left) {
      if (left == 0) return count;
      word = (word + 1) % (count / 64);
      bits = occupancy_[base / 64 + word];
    }
    return word * 64 + lowest_bit(bits);
  }

  void flip_occupancy(Index index) noexcept {
    occupancy_[(index - first_index) / 64] ^= std::uint64_t{1} << ((index - first_index) % 64);
  }

  void append_chunk(Index index, std::uint16_t tag) {
    Chunk* chunk = pool_.acquire();
    chunk->next = chunk;
    chunk->serial = 0;
    if (occupied(index)) {
      Chunk* previous = newest(index);
      previous->count = static_cast<std::uint16_t>(buckets_[index].free - previous->slots);
      chunk->next = std::exchange(previous->next, chunk);
      chunk->serial = previous->serial + 1;
    }
    chunk->tag = tags_[index] = tag;
    buckets_[index].free = chunk->slots;
  }

  static void push(Bucket& bucket, std::uint64_t tag, Slot slot, Record& record) noexcept {
    const Key floor = std::min(bucket.floor, record.deadline - 1);
    record.state = record.state_with(tag);
    *bucket.free++ = slot;
    bucket.floor = floor;
  }

  void occupy(Index index, unsigned level, Key deadline) {
    append_chunk(index, static_cast<std::uint16_t>(index << Record::bucket_shift));
    flip_occupancy(index);
    const Key start = deadline >> shift(level) << shift(level);
    occupied_levels_ |= 1U << level;
    starts_[level] = std::min(starts_[level], start);
    horizon_ = std::min(horizon_, start - 1);
  }

  void vacate(Index index) noexcept {
    buckets_[index] = Bucket{};
    flip_occupancy(index);
    const unsigned level = (index - first_index) / ring;
    if (index != first(level)) return;
    const unsigned position = (index - first_index) % ring;
    const unsigned next = next_bit(level * ring, ring, position);
    if (next == ring) {
      starts_[level] = last_key;
      occupied_levels_ &= ~(1U << level);
    } else {
      starts_[level] += Key{(next - position) % ring} << shift(level);
    }
    horizon_ = last_key;
    for (unsigned levels = occupied_levels_; levels != 0; levels &= levels - 1) {
      horizon_ = std::min(horizon_, starts_[lowest_bit(levels)] - 1);
    }
  }

  unsigned granule_bits_;
  unsigned occupied_levels_ = 0;
  std::vector<Bucket> buckets_;
  RawArray<std::uint16_t> tags_;  // of each occupied bucket's newest chunk
  Key cursor_ = 0;
  Key horizon_ = last_key;
  std::size_t entries_ = 0;
  std::array<Key, most_levels> reach_{};   // the last key that each level covers
  std::array<Key, most_levels> starts_{};  // of each level's first occupied bucket
  std::array<std::uint64_t, most_levels * ring / 64> occupancy_{};
  ChunkPool pool_;
};

}  // namespace tickheap::detail
