// The readers of paths, ranges, dates, codings and durations.

#include <fuzzer/FuzzedDataProvider.h>

#include <filesystem>

#include "http/file_root.hpp"
#include "http/http_date.hpp"
#include "http/negotiation.hpp"
#include "http/syntax.hpp"
#include "program/duration.hpp"
#include "support/require.hpp"

namespace tickheap::testing {
namespace {

using namespace http::detail;

void check_path(const std::string& text) {
  std::string path = "/";
  append_percent_decoded(path, text);
  if (FileRoot::is_public(path)) {
    const std::string normal = std::filesystem::path("/root" + path).lexically_normal();
    require(normal.starts_with("/root/"), "a public path stays in its root");
  }
  std::string encoded;
  std::string decoded;
  append_percent_encoded(encoded, text, is_plain_path_char);
  require(append_percent_decoded(decoded, encoded) && decoded == text, "encoding can be undone");
  require(is_field_value(encoded), "an encoded path fits in a field");
}

void check_range(const std::string& text, std::uint64_t size) {
  const ByteRange range = parse_range(text, size);
  require(range.offset <= size && range.length <= size - range.offset,
          "a range is within its file");
  require(range.status != 206 || range.length > 0, "a part is not empty");
}

void check_date(const std::string& text) {
  const auto time = parse_http_date(text);
  constexpr std::time_t year_9999 = 253'370'764'800;
  if (!time || *time < 0 || *time > year_9999) return;
  require(parse_http_date(format_http_date(*time)) == time, "a date survives being written");
}

void check_duration(const std::string& text) {
  try {
    require(program::parse_duration(text) >= Duration::zero(), "a duration is not negative");
  } catch (const std::invalid_argument& error) {
    require(std::string_view(error.what()).starts_with('\''), "a refusal quotes its input");
  }
}

}  // namespace
}  // namespace tickheap::testing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tickheap::testing;
  FuzzedDataProvider input(data, size);
  const auto file_size = input.ConsumeIntegral<std::uint64_t>();
  const std::string text = input.ConsumeRemainingBytesAsString();
  check_path(text);
  check_range(text, file_size);
  check_date(text);
  check_duration(text);
  require(quality_of("br", text) >= 0 && quality_of("br", text) <= 1000, "a quality is in range");
  return 0;
}
