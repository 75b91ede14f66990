#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace tickheap::detail {

/// A time in clock ticks, shifted so that the earliest possible time is zero.
using Key = std::uint64_t;
inline constexpr Key last_key = std::numeric_limits<Key>::max();

/// A timer's index in the table.
using Slot = std::uint32_t;
inline constexpr Slot no_slot = std::numeric_limits<Slot>::max();

/// Tells the compiler that this is not `no_slot`, which spares the caller's test.
inline Slot real_slot(Slot slot) noexcept {
  if (slot == no_slot) __builtin_unreachable();
  return slot;
}

/// The one byte of a timer that `adjust` and `cancel` read. A million of them stay in cache.
class Status {
 public:
  Status() = default;

  bool live() const noexcept { return (bits() & live_bit) != 0; }
  /// The callback has a destructor to run. Without one, cancelling never touches the callback.
  bool owning() const noexcept { return (bits() & owning_bit) != 0; }
  /// Whether the slot is lent through the hash map, and must be given back when its timer ends.
  bool hashed() const noexcept { return (bits() & hashed_bit) != 0; }
  /// Whether ending the timer is only `end`.
  bool simple() const noexcept { return (bits() & (owning_bit | hashed_bit)) == 0; }
  /// Whether the slot belongs to a periodic timer, which runs the callback itself.
  bool repeats() const noexcept { return (bits() & repeats_bit) != 0; }
  /// The timer is live, and its entry in the sorted run is current.
  bool in_run() const noexcept { return (bits() & in_run_bit) != 0; }
  unsigned kind() const noexcept { return bits() >> kind_shift; }

  void start(bool owning) noexcept {
    set((bits() & ~in_run_bit) | live_bit | (owning ? owning_bit : 0));
  }
  void end() noexcept { set(bits() & ~(live_bit | owning_bit | in_run_bit)); }
  void set_owning(bool owning) noexcept { set((bits() & ~owning_bit) | (owning ? owning_bit : 0)); }
  void repeat() noexcept { set(bits() | repeats_bit); }
  /// `joins` is 1, or 0 to do nothing, which spares the caller a branch.
  void join_run(std::uint64_t joins) noexcept {
    set(bits() | static_cast<unsigned>(joins) * in_run_bit);
  }
  void leave_run() noexcept { set(bits() & ~in_run_bit); }
  void lend(unsigned kind, bool hashed) noexcept {
    set(kind << kind_shift | (hashed ? hashed_bit : 0));
  }

 private:
  static constexpr unsigned live_bit = 1;
  static constexpr unsigned owning_bit = 2;
  static constexpr unsigned hashed_bit = 4;
  static constexpr unsigned in_run_bit = 8;
  static constexpr unsigned repeats_bit = 16;
  static constexpr unsigned kind_shift = 5;

  // Not a character type, whose stores would make the compiler reload everything else.
  enum class Bits : std::uint8_t {};

  unsigned bits() const noexcept { return static_cast<unsigned>(bits_); }
  void set(unsigned bits) noexcept { bits_ = static_cast<Bits>(bits); }

  Bits bits_{};
};

/// The 16 bytes of a timer that ordering needs.
struct Record {
  /// The bucket that holds an entry for this slot. It outlives the timer: the next timer in the
  /// slot inherits the entry. Shifted as it is, the number is the bucket's offset in bytes.
  static constexpr unsigned bucket_shift = 4;
  static constexpr std::uint64_t bucket_bits = 0xfff0;
  /// Tells a bucket's swept entries from its unswept ones.
  static constexpr std::uint64_t sweep_bit = 1;
  /// The tag is all that says where the slot is filed. Two bucket numbers are not real buckets.
  static constexpr std::uint64_t tag_bits = 0xffff;
  static constexpr std::uint64_t in_intake = 0;  // so that one mask puts a timer there
  static constexpr std::uint64_t unfiled = 1 << bucket_shift;
  static constexpr std::uint64_t in_heap = unfiled + 2;
  /// The upper 48 bits count armings. They are compared modulo 2^48, so ties keep their order
  /// unless 2^47 other armings lie between the two.
  static constexpr std::uint64_t sequence_step = tag_bits + 1;

  Key deadline = 0;
  std::uint64_t state = unfiled;

  std::uint64_t tag() const noexcept { return state & tag_bits; }
  std::uint64_t state_with(std::uint64_t tag) const noexcept { return (state & ~tag_bits) | tag; }
};

/// The two arrays that the schedule reads, by slot.
struct Columns {
  Record* records;
  Status* statuses;
};

/// One arming of one timer. It is stale once the timer has ended or its record's state differs.
struct Entry {
  Key deadline;
  std::uint64_t state;
  Slot slot;

  bool current(Columns table) const noexcept {
    return table.statuses[slot].live() && table.records[slot].state == state;
  }
};

/// The firing order: by deadline, then by arming.
struct FiringOrder {
  template <class Timer>  // a Record or an Entry
  static bool less(const Timer& a, const Timer& b) noexcept {
    const bool armed_first = static_cast<std::int64_t>(a.state - b.state) < 0;
    // In arithmetic, since a heap's comparisons cannot be predicted.
    return (unsigned{a.deadline < b.deadline} |
            (unsigned{a.deadline == b.deadline} & unsigned{armed_first})) != 0;
  }

  static void placed(const Entry& /*entry*/, std::size_t /*position*/) noexcept {}
};

}  // namespace tickheap::detail
