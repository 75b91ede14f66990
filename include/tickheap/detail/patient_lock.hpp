#pragma once

#include <mutex>

#include "tickheap/detail/compiler.hpp"

namespace tickheap::detail {

[[gnu::noinline]] inline void wait_for_lock(std::unique_lock<std::mutex>& lock) {
  constexpr int tries = 4;
  constexpr int pauses_between = 256;  // a few microseconds
  for (int tried = 0; tried < tries; ++tried) {
    for (int n = 0; n < pauses_between; ++n) spin_once();
    if (lock.try_lock()) return;
  }
  lock.lock();
}

/// Locks a mutex that is held only for moments. If it is taken, this spins for a while before it
/// sleeps, because a sleep costs both threads a system call. It tries seldom, which lets the holder
/// keep the guarded data in its own cache for many calls.
inline std::unique_lock<std::mutex> lock_patiently(std::mutex& mutex) {
  std::unique_lock<std::mutex> lock(mutex, std::try_to_lock);
  if (TICKHEAP_UNLIKELY(!lock.owns_lock())) wait_for_lock(lock);
  return lock;
}

}  // namespace tickheap::detail
