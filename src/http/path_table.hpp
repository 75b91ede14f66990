#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tickheap/detail/id_map.hpp"

namespace tickheap::http::detail {

/// Values by path. Among thousands of files each lookup is cold, and this one misses the cache
/// twice, where `std::unordered_map` does so four times.
template <class Value>
class PathTable {
 public:
  bool empty() const noexcept { return items_.empty(); }
  /// Only `clear` gives room back.
  bool is_mostly_room() const noexcept { return 4 * items_.size() < items_.capacity(); }

  /// The value, valid until the next call, and whether it was made just now.
  std::pair<Value&, bool> find_or_add(std::string_view path) {
    if (!index_) index_.emplace(0);
    const Hash hash = hash_of(path);
    const Slot slot = index_->find(hash, [&](Slot other) { return items_[other].path == path; });
    if (slot != tickheap::detail::no_slot) return {items_[slot].value, false};
    index_->make_room();
    items_.push_back({std::string(path), Value()});
    index_->insert(hash, last_slot());
    return {items_.back().value, true};
  }

  /// Offers `keep` each path and its value, and erases those that it rejects.
  template <class Keep>
  void filter(Keep keep) noexcept {
    for (auto slot = static_cast<Slot>(items_.size()); slot-- > 0;) {
      if (!keep(std::string_view(items_[slot].path), items_[slot].value)) erase(slot);
    }
  }

  void clear() noexcept { *this = {}; }

 private:
  using Hash = tickheap::detail::IdMap::Hash;
  using Slot = tickheap::detail::Slot;

  struct Item {
    std::string path;
    Value value;
  };

  static Hash hash_of(std::string_view path) noexcept {
    return static_cast<Hash>(std::hash<std::string_view>()(path));
  }

  Slot last_slot() const noexcept { return static_cast<Slot>(items_.size() - 1); }

  void erase(Slot slot) noexcept {
    index_->erase(hash_of(items_[slot].path), slot);
    if (slot != last_slot()) {
      const Hash moved = hash_of(items_.back().path);
      index_->erase(moved, last_slot());
      index_->insert(moved, slot);
      items_[slot] = std::move(items_.back());
    }
    items_.pop_back();
  }

  std::vector<Item> items_;
  std::optional<tickheap::detail::IdMap> index_;
};

}  // namespace tickheap::http::detail
