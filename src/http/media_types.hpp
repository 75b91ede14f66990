#pragma once

#include <string_view>

namespace tickheap::http::detail {

/// By the name's extension, in any letter case. What is not known is `application/octet-stream`.
std::string_view media_type_of(std::string_view path) noexcept;

}  // namespace tickheap::http::detail
