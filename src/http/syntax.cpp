#include "http/syntax.hpp"

#include <charconv>

namespace tickheap::http::detail {

bool is_authority(std::string_view text) noexcept {
  static constexpr CharSet name_chars(".-_~%!$&'()*+,;=");
  if (take_mark(text, '[')) {
    const auto address = take_while(text, [](char c) { return name_chars(c) || c == ':'; });
    if (address.empty() || !take_mark(text, ']')) return false;
  } else {
    take_while(text, name_chars);
  }
  if (take_mark(text, ':')) take_while(text, is_digit);
  return text.empty();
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
