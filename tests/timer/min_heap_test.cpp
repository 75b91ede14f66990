#include <map>
#include <memory>
#include <random>
#include <set>

#include <gtest/gtest.h>
#include <tickheap/min_heap.hpp>

namespace tickheap::testing {
namespace {

TEST(MinHeap, AgreesWithAnOrderedSet) {
  std::mt19937 random(7);
  MinHeap<std::uint64_t> heap;
  std::multiset<std::uint64_t> model;
  std::vector<std::size_t> handles;
  for (int step = 0; step < 50'000; ++step) {
    const std::uint64_t value = random() % 500;
    const auto choice = random() % 8;
    if (handles.empty() || choice < (step < 25'000 ? 4U : 2U)) {
      handles.push_back(heap.push(value));
      model.insert(value);
      continue;
    }
    ASSERT_EQ(heap.top(), *model.begin());
    const auto chosen = choice == 7
                            ? std::find(handles.begin(), handles.end(), heap.top_handle())
                            : handles.begin() + static_cast<long>(random() % handles.size());
    const std::uint64_t old = heap[*chosen];
    model.erase(model.find(old));
    if (choice < 5) {
      heap.update(*chosen, value);
      model.insert(value);
    } else {
      ASSERT_EQ(choice == 7 ? heap.pop() : heap.erase(*chosen), old);
      ASSERT_FALSE(heap.contains(*chosen));
      handles.erase(chosen);
    }
    ASSERT_EQ(heap.size(), model.size());
  }
}

TEST(MinHeap, BuildsFromARangeInLinearTime) {
  std::vector<int> descending(10'000);
  for (std::size_t i = 0; i < descending.size(); ++i) descending[i] = 10'000 - static_cast<int>(i);
  std::size_t comparisons = 0;
  const auto less = [&](int a, int b) { return ++comparisons, a < b; };
  MinHeap<int, decltype(less)> heap(descending.begin(), descending.end(), less);
  EXPECT_LT(comparisons, 2 * descending.size());
  EXPECT_EQ(heap[3], descending[3]);
  for (int expected = 1; expected <= 10'000; ++expected) ASSERT_EQ(heap.pop(), expected);
}

TEST(MinHeap, HoldsMoveOnlyElementsAndCanBeReusedAfterClear) {
  using Boxed = std::unique_ptr<int>;
  const auto less = [](const Boxed& a, const Boxed& b) { return *a < *b; };
  MinHeap<Boxed, decltype(less)> heap(less);
  heap.erase(heap.push(std::make_unique<int>(0)));
  heap.push(std::make_unique<int>(0));
  heap.clear();
  heap.push(std::make_unique<int>(2));
  heap.push(std::make_unique<int>(1));
  EXPECT_EQ(*heap.pop(), 1);
  EXPECT_EQ(*heap.pop(), 2);
}

}  // namespace
}  // namespace tickheap::testing
