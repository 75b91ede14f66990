#pragma once

#include <cstdint>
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
  struct Item {
    std::string path;
    Value value;
  };

  bool empty() const noexcept { return items_.empty(); }
  auto begin() noexcept { return items_.begin(); }
  auto end() noexcept { return items_.end(); }

  /// The value, valid until the next call, and whether it was made just now.
  std::pair<Value&, bool> find_or_add(std::string_view path) {
    if (!index_) index_.emplace(0);
    const IdMap::Hash hash =
        IdMap::scatter(std::hash<std::string_view>()(path), reinterpret_cast<std::uintptr_t>(this));
    const Slot slot = index_->find(hash, [&](Slot other) { return items_[other].path == path; });
    if (slot != tickheap::detail::no_slot) return {items_[slot].value, false};
    index_->make_room();
    items_.push_back({std::string(path), Value()});
    index_->insert(hash, static_cast<Slot>(items_.size() - 1));
    return {items_.back().value, true};
  }

  /// Leaves the table empty, and holding no memory.
  std::vector<Item> take_all() noexcept { return std::exchange(*this, {}).items_; }

 private:
  using IdMap = tickheap::detail::IdMap;
  using Slot = tickheap::detail::Slot;

  std::vector<Item> items_;
  std::optional<IdMap> index_;
};

}  // namespace tickheap::http::detail
