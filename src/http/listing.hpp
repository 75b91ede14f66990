#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/file_root.hpp"

namespace tickheap::http::detail {

/// A page that lists what can be fetched from a folder, or nothing if it cannot be read. It blocks.
/// `path` is within the root, and ends with a slash.
std::optional<std::string> list_folder(const FileRoot& root, const std::string& path,
                                       std::string_view title);

}  // namespace tickheap::http::detail
