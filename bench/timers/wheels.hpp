#pragma once

// Timing wheels with 1 ms ticks. Deadlines round up to a tick, and timers within a tick fire in no
// particular order.

#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "timers/workload.hpp"

namespace bench {

/// Intrusive nodes in slots with an occupancy bitmap: what both wheels are made of.
template <unsigned slot_count>
class WheelSlots {
 public:
  explicit WheelSlots(const Setup& setup) : nodes_(setup.timers), tick_(floor_tick(skip({}))) {
    for (Node& node : nodes_) node.callback = fired;
  }

  // A slot's bit is cleared only when the slot is visited, which keeps this free of branches.
  void cancel(Id id) {
    Node& node = nodes_[id];
    *node.link = node.next;
    node.next->link = node.link;
  }

 protected:
  struct alignas(32) Node {
    Node* next;
    Node** link;  // the pointer that leads here
    std::uint64_t tick;
    void (*callback)(Id);
  };

  static std::uint64_t floor_tick(Time time) {
    return static_cast<std::uint64_t>(time.time_since_epoch().count()) / 1'000'000;
  }
  static std::uint64_t ceil_tick(Time time) { return floor_tick(time + Nanos(999'999)); }

  void link(Node& node, std::uint64_t slot) {
    node.next = heads_[slot];
    node.link = &heads_[slot];
    node.next->link = &node.next;
    heads_[slot] = &node;
    occupied_[slot / 64] |= std::uint64_t{1} << (slot % 64);
  }

  /// Empties a slot, passing each of its nodes to `visit`.
  template <class Visit>
  void drain(std::uint64_t slot, Visit visit) {
    occupied_[slot / 64] &= ~(std::uint64_t{1} << (slot % 64));
    for (Node* node = std::exchange(heads_[slot], &end_); node != &end_;) {
      visit(*std::exchange(node, node->next));
    }
  }

  void fire(Node& node) { node.callback(static_cast<Id>(&node - nodes_.data())); }

  /// Ticks until the next occupied slot among the first `ring`, or until that ring wraps.
  long wait_in(std::uint64_t ring) const {
    const std::uint64_t from = tick_ % ring;
    for (std::uint64_t slot = from + 1; slot < ring; slot = (slot | 63) + 1) {
      const std::uint64_t bits = occupied_[slot / 64] >> (slot % 64);
      if (bits != 0) return static_cast<long>(slot - from) + std::countr_zero(bits);
    }
    return static_cast<long>(ring - from);
  }

  std::vector<Node> nodes_;
  std::uint64_t tick_;

 private:
  Node end_{};
  std::vector<Node*> heads_ = std::vector<Node*>(slot_count, &end_);
  std::array<std::uint64_t, slot_count / 64> occupied_{};
};

/// One ring. A timer more than a lap away is looked at, and put back, on every lap.
class SingleWheel : public WheelSlots<4096> {
 public:
  using WheelSlots::WheelSlots;

  void add(Id id, Time now, Nanos timeout) {
    nodes_[id].tick = ceil_tick(now + timeout);
    link(nodes_[id], nodes_[id].tick % ring);
  }

  void adjust(Id id, Time now, Nanos timeout) {
    cancel(id);
    add(id, now, timeout);
  }

  long expire(Time now) {
    while (tick_ < floor_tick(now)) {
      const std::uint64_t slot = ++tick_ % ring;
      drain(slot, [&](Node& node) { node.tick <= tick_ ? fire(node) : link(node, slot); });
    }
    return wait_in(ring);
  }

 private:
  static constexpr std::uint64_t ring = 4096;
};

/// Rings of 256 slots, each 256 times coarser than the last. A timer is filed by how far away it
/// is, and moves down when its coarse slot comes up.
class HierarchicalWheel : public WheelSlots<4 * 256> {
 public:
  using WheelSlots::WheelSlots;

  void add(Id id, Time now, Nanos timeout) {
    nodes_[id].tick = ceil_tick(now + timeout);
    file(nodes_[id]);
  }

  void adjust(Id id, Time now, Nanos timeout) {
    cancel(id);
    add(id, now, timeout);
  }

  long expire(Time now) {
    while (tick_ < floor_tick(now)) {
      const auto wrapped = static_cast<unsigned>(std::countr_zero(++tick_)) / 8;
      for (unsigned level = std::min(wrapped, 3U); level > 0; --level) {
        drain(slot_of(level, tick_), [this](Node& node) { file(node); });
      }
      drain(slot_of(0, tick_), [this](Node& node) { fire(node); });
    }
    return wait_in(256);
  }

 private:
  static std::uint64_t slot_of(unsigned level, std::uint64_t tick) {
    return level * std::uint64_t{256} + (tick >> (8 * level)) % 256;
  }

  void file(Node& node) {
    const std::uint64_t away = node.tick - tick_;
    const unsigned level =
        unsigned{away >= 1U << 8} + unsigned{away >= 1U << 16} + unsigned{away >= 1U << 24};
    link(node, slot_of(level, node.tick));
  }
};

}  // namespace bench
