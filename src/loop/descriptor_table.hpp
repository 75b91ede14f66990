#pragma once

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstddef>

#include "tickheap/loop/unique_fd.hpp"

namespace tickheap::detail {

inline std::size_t descriptor_limit() noexcept {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

/// Linux doubles a process's table of descriptors when it is full. If the process has threads, the
/// `accept` that does so sleeps for an RCU grace period, which can be 20 ms. The table never
/// shrinks, so briefly holding a high descriptor pays that once, before there is a deadline to
/// miss.
inline void grow_descriptor_table(int any_fd) noexcept {
  constexpr std::size_t most = std::size_t{1} << 17;  // a table of 1 MiB
  const UniqueFd highest(
      ::fcntl(any_fd, F_DUPFD_CLOEXEC, static_cast<int>(std::min(descriptor_limit(), most)) - 1));
}

}  // namespace tickheap::detail
