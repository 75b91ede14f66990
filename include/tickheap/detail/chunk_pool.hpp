#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>
#include <vector>

#include "tickheap/detail/compiler.hpp"
#include "tickheap/detail/raw_array.hpp"
#include "tickheap/detail/record.hpp"

namespace tickheap::detail {

/// Two cache lines of a bucket's entries. A bucket is a ring of chunks, so it grows without
/// copying, and can be emptied a little at a time.
struct alignas(128) Chunk {
  static constexpr unsigned capacity = 28;

  Chunk* next;           // towards the newest, whose `next` is the oldest
  std::uint32_t serial;  // from zero within a bucket, which gives its length
  std::uint16_t tag;     // an entry is current if its record holds this tag
  std::uint16_t count;   // set once a newer chunk follows
  Slot slots[capacity];  // those not in use are zero or old, and so can still be prefetched

  // The slots end at an aligned address, so a pointer to the next free one tells both whether the
  // chunk is full and which chunk it is. A null pointer counts as full.
  static bool is_full(const Slot* free) noexcept {
    return reinterpret_cast<std::uintptr_t>(free) % sizeof(Chunk) == 0;
  }
  static Chunk* around(Slot* free) noexcept {
    char* inside = reinterpret_cast<char*>(free) - 1;
    return reinterpret_cast<Chunk*>(inside -
                                    reinterpret_cast<std::uintptr_t>(inside) % sizeof(Chunk));
  }
};
static_assert(offsetof(Chunk, slots) + sizeof(Chunk::slots) == sizeof(Chunk));

/// Recycles chunks. It grows by an eighth at a time, and frees only when destroyed.
class ChunkPool {
 public:
  Chunk* acquire() {
    if (free_ == nullptr) add_slab(std::clamp(total_ / 8, least_slab, largest_slab));
    Chunk* chunk = std::exchange(free_, free_->next);
    prefetch(&chunk->slots[Chunk::capacity - 1]);
    prefetch(free_);
    return chunk;
  }

  void release(Chunk* chunk) noexcept { chunk->next = std::exchange(free_, chunk); }

  void reserve(std::size_t chunks) {
    if (chunks > total_) add_slab(chunks - total_);
  }

 private:
  static constexpr std::size_t least_slab = 16;
  static constexpr std::size_t largest_slab = 512;  // bounds the page faults of one call

  [[gnu::noinline]] void add_slab(std::size_t chunks) {
    const RawArray<Chunk>& slab = slabs_.emplace_back(chunks);
    for (std::size_t i = chunks; i-- > 0;) release(::new (slab.data() + i) Chunk{});
    total_ += chunks;
  }

  std::vector<RawArray<Chunk>> slabs_;
  Chunk* free_ = nullptr;
  std::size_t total_ = 0;
};

}  // namespace tickheap::detail
