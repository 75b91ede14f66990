#pragma once

#include <string_view>

#include "tickheap/loop/time.hpp"

namespace tickheap::program {

/// Reads `500ms`, `30s`, `1.5m`, `2h` or bare seconds, in any letter case and with any spaces.
/// Throws `std::invalid_argument` with the cause.
Duration parse_duration(std::string_view text);

}  // namespace tickheap::program
