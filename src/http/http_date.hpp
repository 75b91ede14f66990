#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace tickheap::http::detail {

/// As in "Sun, 06 Nov 1994 08:49:37 GMT", whatever the locale.
std::string format_http_date(std::time_t time);

/// Reads that form and the two obsolete ones.
std::optional<std::time_t> parse_http_date(std::string_view text);

}  // namespace tickheap::http::detail
