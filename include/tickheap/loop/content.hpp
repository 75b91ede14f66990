#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "tickheap/loop/unique_fd.hpp"

namespace tickheap {

/// Bytes that many connections can send at once without a copy each (small ranges are copied): an
/// open file, or else a string.
struct Content {
  UniqueFd file;
  std::string bytes;
};

struct ContentRange {
  std::shared_ptr<const Content> content;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

}  // namespace tickheap
