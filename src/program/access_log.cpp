#include "program/access_log.hpp"

#include <spdlog/fmt/chrono.h>

#include "program/log_stream.hpp"

namespace tickheap::program {

std::string access_line(const http::RequestRecord& record, AccessFormat format) {
  const http::Request& request = record.request;
  const std::tm time = fmt::gmtime(std::time(nullptr));
  const double seconds = std::chrono::duration<double>(record.duration).count();
  const std::string client = request.peer().host();

  if (format == AccessFormat::json) {
    const auto quoted = [](std::optional<std::string_view> text) {
      return text ? '"' + escaped(*text, Quoting::json) + '"' : "null";
    };
    return fmt::format(
        R"({{"time":"{:%FT%TZ}","client":{},"method":{},"target":{},"version":{},"status":{},)"
        R"("bytes":{},"referer":{},"user_agent":{},"duration":{:.6f},"close":{}}})",
        time, quoted(client), quoted(request.method()), quoted(request.target()),
        quoted(request.version()), record.status, record.body_bytes,
        quoted(request.header("Referer")), quoted(request.header("User-Agent")), seconds,
        record.close_reason ? quoted(record.close_reason->name()) : "null");
  }

  const auto field = [&](std::string_view name) {
    return escaped(request.header(name).value_or("-"), Quoting::combined);
  };
  const std::string line =
      request.method().empty()
          ? "-"
          : fmt::format("{} {} {}", request.method(), request.target(), request.version());
  return fmt::format(R"({} - - [{:%d/%b/%Y:%T} +0000] "{}" {} {} "{}" "{}" {:.6f} {})",
                     client.empty() ? "-" : client, time, escaped(line, Quoting::combined),
                     record.status, record.body_bytes, field("Referer"), field("User-Agent"),
                     seconds, record.close_reason ? record.close_reason->name() : "-");
}

}  // namespace tickheap::program
