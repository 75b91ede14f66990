#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "tickheap/http/stats.hpp"

namespace tickheap::program {

struct Snapshot {
  http::Stats stats;
  std::size_t capacity;
  std::uint64_t dropped_log_lines;
  bool shutting_down;
};

/// In Prometheus's text format.
std::string format_metrics(const Snapshot& snapshot);

}  // namespace tickheap::program
