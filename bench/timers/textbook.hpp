#pragma once

#include <chrono>
#include <functional>
#include <unordered_map>
#include <vector>

#include "timers/workload.hpp"

namespace bench {

/// The design that tutorials teach, without their bugs: a binary heap of whole timers, and a hash
/// map from id to position that every swap updates. Each call reads the clock.
template <class Names>
class Textbook {
 public:
  explicit Textbook(const Setup& /*setup*/) {}

  void add(Id id, Time /*now*/, Nanos timeout) {
    const auto [entry, is_new] = positions_.try_emplace(Names::of(id), heap_.size());
    if (is_new) heap_.emplace_back();
    heap_[entry->second] = {Names::of(id), Clock::now() + timeout, [id] { fired(id); }};
    restore(entry->second);
  }

  void adjust(Id id, Time /*now*/, Nanos timeout) {
    const auto entry = positions_.find(Names::of(id));
    if (entry == positions_.end()) return;
    heap_[entry->second].deadline = Clock::now() + timeout;
    restore(entry->second);
  }

  void cancel(Id id) {
    const auto entry = positions_.find(Names::of(id));
    if (entry != positions_.end()) erase(entry->second);
  }

  long expire(Time /*now*/) {
    while (!heap_.empty() && heap_.front().deadline <= Clock::now()) {
      const std::function<void()> callback = std::move(heap_.front().callback);
      erase(0);
      callback();
    }
    if (heap_.empty()) return -1;
    return std::chrono::ceil<std::chrono::milliseconds>(heap_.front().deadline - Clock::now())
        .count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Node {
    std::uint64_t id;
    Time deadline;
    std::function<void()> callback;
  };

  bool before(std::size_t a, std::size_t b) const { return heap_[a].deadline < heap_[b].deadline; }

  std::size_t swap(std::size_t from, std::size_t to) {
    std::swap(heap_[from], heap_[to]);
    positions_[heap_[from].id] = from;
    positions_[heap_[to].id] = to;
    return to;
  }

  void restore(std::size_t at) {
    while (at > 0 && before(at, (at - 1) / 2)) at = swap(at, (at - 1) / 2);
    for (std::size_t child = 2 * at + 1; child < heap_.size(); child = 2 * at + 1) {
      if (child + 1 < heap_.size() && before(child + 1, child)) ++child;
      if (!before(child, at)) break;
      at = swap(at, child);
    }
  }

  void erase(std::size_t at) {
    if (at + 1 < heap_.size()) swap(at, heap_.size() - 1);
    positions_.erase(heap_.back().id);
    heap_.pop_back();
    if (at < heap_.size()) restore(at);
  }

  std::vector<Node> heap_;
  std::unordered_map<std::uint64_t, std::size_t> positions_;
};

}  // namespace bench
