#include "program/duration.hpp"

#include <array>
#include <charconv>
#include <stdexcept>
#include <string>

#include "http/syntax.hpp"

namespace tickheap::program {

Duration parse_duration(std::string_view text) {
  using http::detail::trim;
  struct Unit {
    std::string_view name;
    double nanoseconds;
  };
  constexpr std::array<Unit, 5> units{
      {{"", 1e9}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}}};

  const std::string_view clean = trim(text.substr(0, text.find_last_not_of("\r\n") + 1));
  const std::string_view digits = clean.substr(0, clean.find_first_not_of("0123456789."));
  double count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (error == std::errc() && end == digits.data() + digits.size()) {
    for (const Unit& unit : units) {
      if (!http::detail::equal_ignoring_case(trim(clean.substr(digits.size())), unit.name))
        continue;
      return saturating_ceil<Duration>(
          std::chrono::duration<double, std::nano>(count * unit.nanoseconds));
    }
  }
  throw std::invalid_argument("'" + std::string(text) +
                              "' is not a duration; write 500ms, 30s, 1.5m, 2h, or 0 for none");
}

}  // namespace tickheap::program
