#pragma once

// The small pieces of HTTP's and URIs' grammar (RFC 9110 and 3986).

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tickheap/http/request.hpp"

namespace tickheap::http::detail {

constexpr bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) noexcept { return c == ' ' || c == '\t'; }
constexpr bool is_control(char c) noexcept {
  return static_cast<unsigned char>(c) < ' ' || c == '\x7f';
}
constexpr char to_lower(char c) noexcept {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c;
}
constexpr bool is_alphanumeric(char c) noexcept {
  return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
}

/// The letters, the digits and some marks, as a test that costs one load.
class CharSet {
 public:
  explicit constexpr CharSet(std::string_view marks) noexcept {
    for (char c = '0'; c <= 'z'; ++c) members_[static_cast<unsigned char>(c)] = is_alphanumeric(c);
    for (const char c : marks) members_[static_cast<unsigned char>(c)] = true;
  }

  constexpr bool operator()(char c) const noexcept {
    return members_[static_cast<unsigned char>(c)];
  }

 private:
  std::array<bool, 256> members_{};
};

inline constexpr CharSet token_chars("!#$%&'*+-.^_`|~");
constexpr bool is_token_char(char c) noexcept { return token_chars(c); }

constexpr bool is_token(std::string_view text) noexcept {
  return !text.empty() && std::ranges::all_of(text, is_token_char);
}

constexpr bool is_field_value(std::string_view text) noexcept {
  return std::ranges::none_of(text, [](char c) { return is_control(c) && c != '\t'; });
}

/// `host[:port]`, or nothing.
bool is_authority(std::string_view text) noexcept;

constexpr bool equal_ignoring_case(std::string_view a, std::string_view b) noexcept {
  return a.size() == b.size() && std::ranges::equal(a, b, {}, to_lower, to_lower);
}

constexpr std::string_view trim(std::string_view text) noexcept {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes and returns what comes before the first `separator`, or all of `text`.
constexpr std::string_view take_until(std::string_view& text, char separator) noexcept {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// Removes and returns the characters at the front that `wanted` accepts.
template <class Wanted>
constexpr std::string_view take_while(std::string_view& text, const Wanted& wanted) noexcept {
  std::size_t size = 0;
  while (size < text.size() && wanted(text[size])) ++size;
  const std::string_view taken(text.data(), size);
  text.remove_prefix(size);
  return taken;
}

/// Removes `mark` if it comes first.
constexpr bool take_mark(std::string_view& text, char mark) noexcept {
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(1);
  return true;
}

inline std::optional<std::string_view> find_field(std::span<const Field> fields,
                                                  std::string_view name) noexcept {
  for (const Field& field : fields) {
    if (equal_ignoring_case(field.name, name)) return field.value;
  }
  return std::nullopt;
}

/// Appends `text` with its `%XX` decoded. A `%` that starts no escape is kept, and the result is
/// false.
bool append_percent_decoded(std::string& out, std::string_view text);

/// Appends `text`, writing as `%XX` each byte that `keep` rejects.
void append_percent_encoded(std::string& out, std::string_view text, bool (*keep)(char));

/// What needs no escape in a path.
constexpr bool is_plain_path_char(char c) noexcept {
  return is_alphanumeric(c) || c == '/' || c == '-' || c == '.' || c == '_' || c == '~';
}

/// Empties a string that is to be reused, and frees it if it has grown large.
inline void recycle(std::string& text) noexcept {
  if (text.capacity() > std::size_t{16} << 10) std::string().swap(text);
  text.clear();
}

}  // namespace tickheap::http::detail
