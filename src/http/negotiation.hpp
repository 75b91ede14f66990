#pragma once

// What a request's fields ask of a file: preconditions, a range, a coding (RFC 9110, sections 12 to
// 14).

#include <cstdint>
#include <ctime>
#include <span>
#include <string_view>

#include "tickheap/http/request.hpp"

namespace tickheap::http::detail {

/// The fields that matter, found in one pass. Each is null or points into the request.
struct FileFields {
  const std::string_view* if_match = nullptr;
  const std::string_view* if_none_match = nullptr;
  const std::string_view* if_modified_since = nullptr;
  const std::string_view* if_unmodified_since = nullptr;
  const std::string_view* if_range = nullptr;
  const std::string_view* range = nullptr;
  const std::string_view* accept_encoding = nullptr;

  static FileFields of(std::span<const Field> headers) noexcept;
};

/// 304 or 412 if a precondition decides the reply, and otherwise 200.
int check_preconditions(const FileFields& fields, std::string_view etag, std::time_t modified);

/// Whether `If-Range` is absent, or names this version of the file.
bool range_applies(const FileFields& fields, std::string_view etag, std::time_t modified);

struct ByteRange {
  int status;  ///< 206; 416 if it is past the end; 200 if the field is to be ignored
  std::uint64_t offset;
  std::uint64_t length;

  bool operator==(const ByteRange&) const = default;
};

/// A malformed field is ignored, and so is one with several ranges.
ByteRange parse_range(std::string_view field, std::uint64_t size) noexcept;

/// How much the client likes a coding, from 0 (refused or not named) to 1000.
int quality_of(std::string_view coding, std::string_view accept_encoding) noexcept;

}  // namespace tickheap::http::detail
