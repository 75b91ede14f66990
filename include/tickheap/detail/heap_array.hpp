#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <utility>
#include <vector>

namespace tickheap::detail {

/// A 4-ary min-heap in an array, addressed by position. Four children share a cache line or two,
/// and the tree is half as deep as a binary one.
///
/// Each call that can move elements takes an `order`, which supplies `less(a, b)` and is told
/// `placed(element, position)` whenever an element comes to rest.
template <class T>
class HeapArray {
 public:
  bool empty() const noexcept { return items_.empty(); }
  std::size_t size() const noexcept { return items_.size(); }
  T& operator[](std::size_t position) noexcept { return items_[position]; }
  const T& operator[](std::size_t position) const noexcept { return items_[position]; }

  void reserve(std::size_t count) { items_.reserve(count); }
  void clear() noexcept { items_.clear(); }

  template <class Order>
  void push(T item, Order&& order) {
    items_.push_back(std::move(item));
    sift_up(size() - 1, order);
  }

  template <class Order>
  void erase(std::size_t position, Order&& order) {
    assert(position < size());
    if (position + 1 < size()) items_[position] = std::move(items_.back());
    items_.pop_back();
    if (position < size()) restore(position, order);
  }

  /// Moves the element at `position`, whose value has changed, to where it now belongs.
  template <class Order>
  void restore(std::size_t position, Order&& order) {
    if (position > 0 && order.less(items_[position], items_[parent(position)])) {
      sift_up(position, order);
    } else {
      sift_down(position, order);
    }
  }

  /// Replaces the contents in O(n).
  template <class Order>
  void assign(std::vector<T> items, Order&& order) {
    items_ = std::move(items);
    for (std::size_t position = size(); position-- > 0;) sift_down(position, order);
  }

  /// Removes every element that `unwanted` accepts, in O(n).
  template <class Predicate, class Order>
  void erase_if(Predicate unwanted, Order&& order) {
    std::vector<T> items = std::move(items_);
    items.erase(std::remove_if(items.begin(), items.end(), unwanted), items.end());
    assign(std::move(items), order);
  }

 private:
  static constexpr std::size_t arity = 4;

  static std::size_t parent(std::size_t position) noexcept { return (position - 1) / arity; }

  template <class Order>
  void place(std::size_t position, T&& item, Order& order) {
    items_[position] = std::move(item);
    order.placed(items_[position], position);
  }

  template <class Order>
  void sift_up(std::size_t hole, Order& order) {
    T item = std::move(items_[hole]);
    for (; hole > 0 && order.less(item, items_[parent(hole)]); hole = parent(hole)) {
      place(hole, std::move(items_[parent(hole)]), order);
    }
    place(hole, std::move(item), order);
  }

  template <class Order>
  void sift_down(std::size_t hole, Order& order) {
    T item = std::move(items_[hole]);
    for (std::size_t first = hole * arity + 1; first < size(); first = hole * arity + 1) {
      std::size_t least = first;
      for (std::size_t child = first + 1; child < std::min(first + arity, size()); ++child) {
        least = order.less(items_[child], items_[least]) ? child : least;
      }
      if (!order.less(items_[least], item)) break;
      place(hole, std::move(items_[least]), order);
      hole = least;
    }
    place(hole, std::move(item), order);
  }

  std::vector<T> items_;
};

}  // namespace tickheap::detail
