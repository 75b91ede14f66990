#include "http/negotiation.hpp"

#include <charconv>
#include <limits>
#include <optional>

#include "http/http_date.hpp"
#include "http/syntax.hpp"

namespace tickheap::http::detail {
namespace {

/// Our tags have no comma, so splitting at commas cannot miss one.
bool lists_tag(std::string_view list, std::string_view etag, bool allow_weak) noexcept {
  if (list == "*") return true;
  while (!list.empty()) {
    std::string_view tag = trim(take_until(list, ','));
    if (allow_weak && tag.starts_with("W/")) tag.remove_prefix(2);
    if (tag == etag) return true;
  }
  return false;
}

/// Digits only. A number too large to hold saturates.
std::optional<std::uint64_t> parse_position(std::string_view text) noexcept {
  if (text.empty() || !std::ranges::all_of(text, is_digit)) return std::nullopt;
  std::uint64_t value = std::numeric_limits<std::uint64_t>::max();
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

FileFields FileFields::of(std::span<const Field> headers) noexcept {
  FileFields fields;
  for (const auto& [name, value] : headers) {
    if (equal_ignoring_case(name, "If-Match")) fields.if_match = &value;
    if (equal_ignoring_case(name, "If-None-Match")) fields.if_none_match = &value;
    if (equal_ignoring_case(name, "If-Modified-Since")) fields.if_modified_since = &value;
    if (equal_ignoring_case(name, "If-Unmodified-Since")) fields.if_unmodified_since = &value;
    if (equal_ignoring_case(name, "If-Range")) fields.if_range = &value;
    if (equal_ignoring_case(name, "Range")) fields.range = &value;
    if (equal_ignoring_case(name, "Accept-Encoding")) fields.accept_encoding = &value;
  }
  return fields;
}

int check_preconditions(const FileFields& fields, std::string_view etag, std::time_t modified) {
  if (fields.if_match) {
    if (!lists_tag(*fields.if_match, etag, false)) return 412;
  } else if (fields.if_unmodified_since) {
    if (parse_http_date(*fields.if_unmodified_since).value_or(modified) < modified) return 412;
  }
  if (fields.if_none_match) return lists_tag(*fields.if_none_match, etag, true) ? 304 : 200;
  if (fields.if_modified_since && parse_http_date(*fields.if_modified_since) >= modified)
    return 304;
  return 200;
}

bool range_applies(const FileFields& fields, std::string_view etag, std::time_t modified) {
  return !fields.if_range || *fields.if_range == etag ||
         parse_http_date(*fields.if_range) == modified;
}

ByteRange parse_range(std::string_view field, std::uint64_t size) noexcept {
  const ByteRange whole{200, 0, size};
  const ByteRange past_the_end{416, 0, 0};
  if (!equal_ignoring_case(take_until(field, '='), "bytes")) return whole;
  field = trim(field);
  if (field.starts_with('-')) {
    const auto suffix = parse_position(field.substr(1));
    if (!suffix || (size == 0 && *suffix > 0)) return whole;
    const std::uint64_t length = std::min(*suffix, size);
    return length == 0 ? past_the_end : ByteRange{206, size - length, length};
  }
  if (!field.contains('-')) return whole;
  const auto first = parse_position(take_until(field, '-'));
  const auto last =
      field.empty() ? std::numeric_limits<std::uint64_t>::max() : parse_position(field);
  if (!first || !last || *last < *first) return whole;
  if (*first >= size) return past_the_end;
  return {206, *first, std::min(*last, size - 1) - *first + 1};
}

int quality_of(std::string_view coding, std::string_view accept_encoding) noexcept {
  int of_any = 0;
  while (!accept_encoding.empty()) {
    std::string_view item = take_until(accept_encoding, ',');
    const std::string_view name = trim(take_until(item, ';'));
    if (name != "*" && !equal_ignoring_case(name, coding)) continue;
    double weight = 1;
    if (equal_ignoring_case(trim(take_until(item, '=')), "q")) {
      item = trim(item);
      std::from_chars(item.data(), item.data() + item.size(), weight);
    }
    const int quality = weight > 0 ? static_cast<int>(std::min(weight, 1.0) * 1000) : 0;
    if (name != "*") return quality;
    of_any = quality;
  }
  return of_any;
}

}  // namespace tickheap::http::detail
