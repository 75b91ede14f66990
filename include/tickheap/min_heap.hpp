#pragma once

#include <cassert>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "tickheap/detail/heap_array.hpp"

namespace tickheap {

/// An indexed min-heap: any element can be changed or erased, through its handle, in O(log n).
/// Moving and comparing elements must not throw.
template <class T, class Less = std::less<T>>
class MinHeap {
 public:
  /// Names an element until it is popped or erased. After that the number may be reused.
  using Handle = std::size_t;

  MinHeap() = default;
  explicit MinHeap(Less less) : index_{std::move(less), {}} {}

  /// Builds the heap in O(n). The element at offset i of the range gets handle i.
  template <class Iterator>
  MinHeap(Iterator first, Iterator last, Less less = Less()) : MinHeap(std::move(less)) {
    std::vector<Node> nodes;
    for (; first != last; ++first) nodes.push_back({*first, nodes.size()});
    index_.positions.resize(nodes.size());
    nodes_.assign(std::move(nodes), index_);
  }

  bool empty() const noexcept { return nodes_.empty(); }
  std::size_t size() const noexcept { return nodes_.size(); }

  bool contains(Handle handle) const noexcept {
    if (handle >= index_.positions.size()) return false;
    const std::size_t position = index_.positions[handle];
    return position < size() && nodes_[position].handle == handle;
  }

  /// The least element, and its handle. Pre: not empty.
  const T& top() const noexcept { return (*this)[top_handle()]; }
  Handle top_handle() const noexcept {
    assert(!empty());
    return nodes_[0].handle;
  }

  /// Pre: `contains(handle)`, as for `update` and `erase`.
  const T& operator[](Handle handle) const noexcept { return nodes_[position_of(handle)].value; }

  /// A failed allocation leaves the heap as it was.
  Handle push(T value) {
    if (size() == index_.positions.size()) {
      index_.positions.push_back(free_);
      free_ = size();
    }
    const Handle handle = free_;
    const Handle next_free = index_.positions[handle];
    nodes_.push({std::move(value), handle}, index_);
    free_ = next_free;
    return handle;
  }

  /// Removes and returns the least element. Pre: not empty.
  T pop() { return erase(top_handle()); }

  void update(Handle handle, T value) {
    const std::size_t position = position_of(handle);
    nodes_[position].value = std::move(value);
    nodes_.restore(position, index_);
  }

  T erase(Handle handle) {
    const std::size_t position = position_of(handle);
    T value = std::move(nodes_[position].value);
    nodes_.erase(position, index_);
    index_.positions[handle] = std::exchange(free_, handle);
    return value;
  }

  void reserve(std::size_t count) {
    nodes_.reserve(count);
    index_.positions.reserve(count);
  }

  void clear() noexcept {
    nodes_.clear();
    index_.positions.clear();
  }

 private:
  struct Node {
    T value;
    Handle handle;
  };

  struct Index {
    Less compare;
    std::vector<std::size_t> positions;  // by handle; a free handle holds the next free one

    bool less(const Node& a, const Node& b) { return compare(a.value, b.value); }
    void placed(const Node& node, std::size_t position) { positions[node.handle] = position; }
  };

  std::size_t position_of(Handle handle) const noexcept {
    assert(contains(handle));
    return index_.positions[handle];
  }

  detail::HeapArray<Node> nodes_;
  Index index_{};
  Handle free_ = 0;  // meaningful while there are more handles than elements
};

}  // namespace tickheap
