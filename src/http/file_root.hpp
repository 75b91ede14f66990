#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "tickheap/loop/unique_fd.hpp"

namespace tickheap::http::detail {

/// A served folder, and the only way to open what is in it. It is followed by name, so it can be
/// replaced, or be a link that is switched. Any thread.
///
/// Paths given to it start with a slash, and are relative to the folder.
class FileRoot {
 public:
  /// Throws `std::runtime_error` if it is not a readable folder.
  explicit FileRoot(const std::filesystem::path& folder);

  /// Whether no part of the path is `..`, or starts with a dot and is not `.well-known`.
  static bool is_public(std::string_view path) noexcept;

  const std::string& folder() const noexcept { return folder_; }

  /// Opens for reading. Links are followed only to public paths within the folder; any other is
  /// ENOENT. On failure, sets `errno`. Pre: `is_public(path)`.
  UniqueFd open(std::string_view path) const;

 private:
  std::string folder_;  // absolute, with no slash at the end
};

}  // namespace tickheap::http::detail
