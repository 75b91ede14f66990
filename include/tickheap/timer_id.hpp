#pragma once

#include <cstdint>
#include <type_traits>

#include "tickheap/detail/record.hpp"

namespace tickheap {

/// How a timer is named. Each kind has ids of its own, so they never collide.
enum class TimerKind : std::uint8_t {
  id,      ///< an id that the caller picked
  handle,  ///< a serial number, from `schedule`
  object,  ///< the address of a `Timer`
};

namespace detail {

struct Name {
  TimerKind kind;
  std::uint64_t value;

  /// A `Timer` is named by the address where it keeps its slot, so that it can be told of a new
  /// one.
  static Name of_object(Slot* home) noexcept {
    return {TimerKind::object, reinterpret_cast<std::uintptr_t>(home)};
  }
  Slot& object_home() const noexcept {
    return *reinterpret_cast<Slot*>(static_cast<std::uintptr_t>(value));  // NOLINT(*-int-to-ptr)
  }
};

}  // namespace detail

/// Names a timer started by `schedule`. Once that timer has ended the handle names nothing, for
/// ever; so does `TimerHandle{}`.
enum class TimerHandle : std::uint64_t {};

/// What the queue's calls take to name a timer: any 64-bit id, or a handle.
class TimerId {
 public:
  TimerId(std::uint64_t id) noexcept : name_{TimerKind::id, id} {}
  TimerId(TimerHandle handle) noexcept
      : name_{TimerKind::handle, static_cast<std::uint64_t>(handle)} {}
  /// Descriptors are `int`.
  template <class Int, std::enable_if_t<std::is_integral_v<Int>, int> = 0>
  TimerId(Int id) noexcept : TimerId(static_cast<std::uint64_t>(id)) {}
  explicit TimerId(detail::Name name) noexcept : name_(name) {}

  detail::Name name() const noexcept { return name_; }

  friend bool operator==(TimerId a, TimerId b) noexcept {
    return a.name_.kind == b.name_.kind && a.name_.value == b.name_.value;
  }
  friend bool operator!=(TimerId a, TimerId b) noexcept { return !(a == b); }

 private:
  detail::Name name_;
};

}  // namespace tickheap
