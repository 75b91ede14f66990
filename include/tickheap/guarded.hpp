#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

namespace tickheap {

/// A callback that runs `action` only if `object` is still alive, and keeps it alive meanwhile.
/// `action` takes the object by reference (a member function will do), or takes nothing.
template <class T, class Action>
auto guarded(std::weak_ptr<T> object, Action action) {
  return [object = std::move(object), action = std::move(action)]() mutable {
    const std::shared_ptr<T> alive = object.lock();
    if (!alive) return;
    if constexpr (std::is_invocable_v<Action&>) {
      std::invoke(action);
    } else {
      std::invoke(action, *alive);
    }
  };
}

/// The same. It does not share ownership of `object`.
template <class T, class Action>
auto guarded(const std::shared_ptr<T>& object, Action action) {
  return guarded(std::weak_ptr<T>(object), std::move(action));
}

}  // namespace tickheap
