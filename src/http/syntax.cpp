#include "http/syntax.hpp"

#include <charconv>

namespace tickheap::http::detail {

bool is_authority(std::string_view text) noexcept {
  static constexpr CharSet name_chars(".-_~%!$&'()*+,;=");
  const auto skip = [&text](auto allowed) {
    while (!text.empty() && allowed(text.front())) text.remove_prefix(1);
  };
  if (text.starts_with('[') && !text.starts_with("[]")) {
    text.remove_prefix(1);
    skip([](char c) { return name_chars(c) || c == ':'; });
    if (!text.starts_with(']')) return false;
    text.remove_prefix(1);
  } else {
    skip([](char c) { return name_chars(c); });
  }
  return text.empty() || (text.front() == ':' && std::ranges::all_of(text.substr(1), is_digit));
}

bool append_percent_decoded(std::string& out, std::string_view text) {
  bool well_formed = true;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const std::string_view hex = text.substr(i + 1, 2);
      unsigned char decoded = 0;
      if (std::from_chars(hex.data(), hex.data() + hex.size(), decoded, 16).ptr - hex.data() == 2) {
        byte = decoded;
        i += 2;
      } else {
        well_formed = false;
      }
    }
    out += static_cast<char>(byte);
  }
  return well_formed;
}

void append_percent_encoded(std::string& out, std::string_view text, bool (*keep)(char)) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (keep(c)) {
      out += c;
    } else {
      out += {'%', hex[byte / 16], hex[byte % 16]};
    }
  }
}

}  // namespace tickheap::http::detail
