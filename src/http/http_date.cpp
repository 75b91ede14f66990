#include "http/http_date.hpp"

#include <array>
#include <clocale>

namespace tickheap::http::detail {
namespace {

constexpr const char* preferred_form = "%a, %d %b %Y %H:%M:%S GMT";

// glibc returns a static object for "C", so this neither allocates nor fails.
locale_t c_locale() noexcept { return ::newlocale(LC_ALL_MASK, "C", nullptr); }

}  // namespace

std::string format_http_date(std::time_t time) {
  std::tm parts{};
  ::gmtime_r(&time, &parts);
  std::array<char, 64> text{};
  return {text.data(), ::strftime_l(text.data(), text.size(), preferred_form, &parts, c_locale())};
}

std::optional<std::time_t> parse_http_date(std::string_view text) {
  const std::string terminated(text);
  for (const char* form : {preferred_form, "%A, %d-%b-%y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y"}) {
    std::tm parts{};
    const char* end = ::strptime_l(terminated.c_str(), form, &parts, c_locale());
    if (end == terminated.c_str() + terminated.size()) return ::timegm(&parts);
  }
  return std::nullopt;
}

}  // namespace tickheap::http::detail
