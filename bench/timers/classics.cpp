// The classic designs, written for comparison.

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

#include "timers/ids.hpp"
#include "timers/measure.hpp"
#include "timers/textbook.hpp"
#include "timers/wheels.hpp"

namespace bench {
namespace {

/// Searches from the back, so that equal timeouts insert in O(1).
struct SortedList : std::list<std::pair<Time, Id>> {
  iterator place_for(Time deadline) {
    return std::ranges::find_if(rbegin(), rend(),
                                [&](auto& timer) { return timer.first <= deadline; })
        .base();
  }

  iterator arm(Time deadline, Id id) { return emplace(place_for(deadline), deadline, id); }

  iterator move(iterator timer, Time deadline) {
    const auto place = place_for(deadline);
    timer->first = deadline;
    splice(place, *this, timer);
    return timer;
  }
};

/// Moves reuse their node, and try the back first.
struct RedBlackTree : std::multimap<Time, Id> {
  iterator arm(Time deadline, Id id) { return emplace_hint(end(), deadline, id); }

  iterator move(iterator timer, Time deadline) {
    node_type node = extract(timer);
    node.key() = deadline;
    return insert(end(), std::move(node));
  }
};

template <class Container>
class Ordered {
 public:
  explicit Ordered(const Setup& setup) : places_(setup.timers) {}

  void add(Id id, Time now, Nanos timeout) { places_[id] = timers_.arm(now + timeout, id); }
  void adjust(Id id, Time now, Nanos timeout) {
    places_[id] = timers_.move(places_[id], now + timeout);
  }
  void cancel(Id id) { timers_.erase(places_[id]); }

  long expire(Time now) {
    for (; !timers_.empty() && timers_.begin()->first <= now; timers_.erase(timers_.begin())) {
      fired(timers_.begin()->second);
    }
    return timers_.empty() ? -1 : (timers_.begin()->first - now).count();
  }

 private:
  Container timers_;
  std::vector<typename Container::iterator> places_;
};

class LockedTextbook {
 public:
  explicit LockedTextbook(const Setup& setup) : timers_(setup) {}

  void add(Id id, Time now, Nanos timeout) {
    const std::scoped_lock lock(mutex_);
    timers_.add(id, now, timeout);
  }
  void adjust(Id id, Time now, Nanos timeout) {
    const std::scoped_lock lock(mutex_);
    timers_.adjust(id, now, timeout);
  }
  void cancel(Id id) {
    const std::scoped_lock lock(mutex_);
    timers_.cancel(id);
  }
  long expire(Time now) {
    const std::scoped_lock lock(mutex_);
    return timers_.expire(now);
  }

 private:
  std::mutex mutex_;
  Textbook<DenseIds> timers_;
};

}  // namespace

void register_classics(Registry& registry) {
  enter<Ordered<SortedList>>(registry, "sorted-list");
  enter<Ordered<RedBlackTree>>(registry, "red-black-tree");
  enter<Textbook<DenseIds>>(registry, "textbook");
  enter<Textbook<SparseIds>>(registry, "textbook-sparse");
  enter<LockedTextbook>(registry, "textbook-mutex");
  enter<SingleWheel>(registry, "single-wheel");
  enter<HierarchicalWheel, Also::pauses>(registry, "hierarchical-wheel");
}

}  // namespace bench
