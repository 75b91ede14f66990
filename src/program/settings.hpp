#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <spdlog/common.h>

#include "tickheap/http/options.hpp"
#include "tickheap/loop/endpoint.hpp"

namespace tickheap::program {

enum class AccessFormat : std::uint8_t { combined, json };

struct Settings {
  std::string folder = ".";
  std::vector<Endpoint> listen;
  std::optional<Endpoint> admin;
  std::string tls_certificate;
  std::string tls_key;
  std::string access_log;
  AccessFormat access_format = AccessFormat::combined;
  spdlog::level::level_enum log_level = spdlog::level::info;
  http::ServerOptions server;
  http::FileOptions files;
};

inline constexpr const char* default_address = "127.0.0.1:8080";

/// A mistake in the flags or the variables.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads the flags and the `TICKHEAP_*` variables. Returns nothing if it has printed help or the
/// version.
std::optional<Settings> read_settings(int argc, const char* const* argv);

}  // namespace tickheap::program
