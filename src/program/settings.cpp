#include "program/settings.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include <CLI/CLI.hpp>

#include "program/duration.hpp"

namespace tickheap::program {
namespace {

constexpr const char* examples =
    R"(Durations are written 500ms, 30s, 1.5m, 2h or as bare seconds; 0 turns a deadline off.
Each flag can be set as a variable instead: --idle-timeout as TICKHEAP_IDLE_TIMEOUT.

Examples:
  tickheap serve
  tickheap serve site --listen 0.0.0.0:8080 --listen [::]:8080 --idle-timeout 2m
  tickheap serve site --listen :443 --tls-cert chain.pem --tls-key key.pem
  tickheap serve site --admin 127.0.0.1:9090 --access-log - --access-format json)";

std::string variable_for(const std::string& name) {
  std::string variable = "TICKHEAP_" + name.substr(name.find_first_not_of('-'));
  for (char& c : variable)
    c = c == '-' ? '_' : static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return variable;
}

/// Makes `use(text)` name both the flag and its variable in an error, since either may be the
/// source.
template <class Use>
auto blaming(const std::string& name, Use use) {
  return [name, use = std::move(use)](const std::string& text) {
    try {
      use(text);
    } catch (const std::invalid_argument& error) {
      throw UsageError(name + " (" + variable_for(name) + "): " + error.what());
    }
  };
}

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

template <class Value>
Value chosen(const std::string& raw, const Choices<Value>& choices) {
  std::string known;
  for (const auto& [word, meaning] : choices) {
    if (word == CLI::detail::to_lower(CLI::detail::trim_copy(raw))) return meaning;
    known += (known.empty() ? "" : ", ") + word;
  }
  throw std::invalid_argument("'" + raw + "' is not one of " + known);
}

/// Adds options that each have a variable.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  template <class Store>
  void add(const std::string& name, const char* type, const std::string& standard, const char* help,
           Store store) {
    app_.add_option_function<std::string>(name, blaming(name, std::move(store)), help)
        ->type_name(type)
        ->default_str(standard)
        ->envname(variable_for(name))
        ->take_last();
  }

  void text(const std::string& name, const char* type, std::string& value, const char* help) {
    add(name, type, value, help, [&value](const std::string& text) { value = text; });
  }

  void duration(const std::string& name, Duration& value, const char* help) {
    const std::string standard =
        std::to_string(std::chrono::floor<std::chrono::seconds>(value).count()) + "s";
    add(name, "TIME", standard, help,
        [&value](const std::string& text) { value = parse_duration(text); });
  }

  template <class Number>
  void number(const std::string& name, Number& value, Number least, Number most, const char* help) {
    add(name, "N", value > 0 ? std::to_string(value) : "", help,
        [&value, least, most](const std::string& raw) {
          const std::string digits = CLI::detail::trim_copy(raw);
          const auto [end, error] =
              std::from_chars(digits.data(), digits.data() + digits.size(), value);
          if (error == std::errc() && end == digits.data() + digits.size() && value >= least &&
              value <= most)
            return;
          throw std::invalid_argument("'" + raw + "' is not a whole number from " +
                                      std::to_string(least) + " to " + std::to_string(most));
        });
  }

  /// The first choice is the default.
  template <class Value>
  void choice(const std::string& name, Value& value, const Choices<Value>& choices,
              const char* help) {
    add(name, "WORD", choices.front().first, help,
        [&value, choices](const std::string& text) { value = chosen(text, choices); });
  }

  void toggle(const std::string& name, bool& value, const char* help) {
    const Choices<bool> choices{{"true", true}, {"false", false}, {"yes", true}, {"no", false},
                                {"on", true},   {"off", false},   {"1", true},   {"0", false}};
    auto store = [&value, choices](const std::string& text) { value = chosen(text, choices); };
    app_.add_flag(name)
        ->description(help)
        ->envname(variable_for(name))
        ->each(blaming(name, std::move(store)));
  }

 private:
  CLI::App& app_;
};

void describe_serve(CLI::App& serve, Settings& settings) {
  constexpr std::uint64_t huge = 1'000'000'000;
  http::Timeouts& timeouts = settings.server.timeouts;
  Flags flags(serve);
  flags.text("DIR", "", settings.folder, "The folder to serve");
  const auto add_listener = blaming("--listen", [&settings](const std::string& address) {
    settings.listen.push_back(Endpoint::parse(address));
  });
  serve
      .add_option_function<std::vector<std::string>>(
          "--listen", [add_listener](const auto& all) { std::ranges::for_each(all, add_listener); },
          "Where to listen; may be repeated. Port 0 picks a free one")
      ->type_name("HOST:PORT")
      ->default_str(default_address)
      ->envname(variable_for("--listen"))
      ->delimiter(',')
      ->allow_extra_args(false);
  flags.number("--threads", settings.server.threads, 1U, 1024U,
               "Event loops; one per core by default");
  flags.toggle("--list", settings.files.list_folders, "List folders that have no index.html");

  flags.duration("--header-timeout", timeouts.header,
                 "For the first byte, and then for the whole request head");
  flags.duration("--body-timeout", timeouts.body, "Between bytes of a request body");
  flags.duration("--write-timeout", timeouts.write, "For a client that has stopped reading");
  flags.duration("--idle-timeout", timeouts.idle, "Between requests");
  flags.duration("--shutdown-timeout", timeouts.shutdown,
                 "For requests to finish after SIGTERM or SIGINT");
  flags.number<std::uint64_t>("--min-rate", timeouts.min_rate, 0, huge,
                              "Bytes a second that bodies must average; 0 for none");
  flags.number<std::size_t>("--max-connections", settings.server.limits.max_connections, 0, huge,
                            "By default, or if 0, what the descriptor limit allows");

  flags.text("--tls-cert", "FILE", settings.tls_certificate,
             "A PEM certificate chain; read again on SIGHUP");
  flags.text("--tls-key", "FILE", settings.tls_key, "Its PEM private key");
  flags.add("--admin", "HOST:PORT", "", "Serve a status page, /metrics and /healthz here",
            [&settings](const std::string& address) {
              if (!address.empty()) settings.admin = Endpoint::parse(address);
            });
  using enum spdlog::level::level_enum;
  flags.choice("--log-level", settings.log_level,
               {{"info", info},
                {"trace", trace},
                {"debug", debug},
                {"warn", warn},
                {"error", err},
                {"off", off}},
               "trace (every timer), debug (every close), info, warn, error or off");
  flags.text("--access-log", "FILE", settings.access_log,
             "Log each request; - is standard output. Reopened on SIGHUP");
  flags.choice("--access-format", settings.access_format,
               {{"combined", AccessFormat::combined}, {"json", AccessFormat::json}},
               "combined or json");
}

}  // namespace

std::optional<Settings> read_settings(int argc, const char* const* argv) {
  Settings settings;
  CLI::App app("An HTTP server whose timeouts are right.", "tickheap");
  app.set_version_flag("--version", "tickheap " TICKHEAP_VERSION);
  app.set_help_flag();
  app.set_help_all_flag("-h,--help", "Print this help and exit");
  app.footer(examples);
  app.get_formatter()->column_width(30);
  CLI::App& serve = *app.add_subcommand("serve", "Serve the files in a folder");
  describe_serve(serve, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + " (see tickheap --help)");
  }
  if (!serve.parsed())
    throw UsageError("say what to do: tickheap serve [DIR] (see tickheap --help)");
  if (settings.tls_certificate.empty() != settings.tls_key.empty()) {
    throw UsageError("--tls-cert and --tls-key must be given together");
  }
  return settings;
}

}  // namespace tickheap::program
