#include "program/metrics.hpp"

#include <iterator>

#include <spdlog/fmt/fmt.h>

namespace tickheap::program {
namespace {

class MetricsText {
 public:
  void begin(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    fmt::format_to(std::back_inserter(text_), "# HELP tickheap_{0} {1}\n# TYPE tickheap_{0} {2}\n",
                   name, help, type);
  }

  /// `detail` follows the name: a suffix, labels, or both.
  template <class Value>
  void sample(std::string_view detail, Value value) {
    fmt::format_to(std::back_inserter(text_), "tickheap_{}{} {}\n", name_, detail, value);
  }

  void histogram(std::string_view name, std::string_view help, const http::Histogram& histogram) {
    begin(name, "histogram", help);
    std::uint64_t count = 0;
    for (std::size_t k = 0; k < http::Histogram::bounded_buckets; ++k) {
      const double bound = std::chrono::duration<double>(http::Histogram::bound(k)).count();
      sample(fmt::format("_bucket{{le=\"{}\"}}", bound), count += histogram.buckets[k]);
    }
    sample("_bucket{le=\"+Inf\"}", count += histogram.buckets.back());
    sample("_sum", static_cast<double>(histogram.total_nanoseconds) / 1e9);
    sample("_count", count);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string_view name_;
  std::string text_;
};

}  // namespace

std::string format_metrics(const Snapshot& snapshot) {
  const http::Stats& stats = snapshot.stats;
  MetricsText text;
  text.begin("connections", "gauge", "Open connections, by phase.");
  for (std::size_t i = 0; i < stats.connections.size(); ++i) {
    text.sample(fmt::format("{{phase=\"{}\"}}", http::phase_names[i]), stats.connections[i]);
  }
  text.begin("connection_capacity", "gauge", "How many connections the server can hold.");
  text.sample("", snapshot.capacity);
  text.begin("shutting_down", "gauge", "1 once the server has been told to stop.");
  text.sample("", int{snapshot.shutting_down});
  text.begin("closes_total", "counter", "Closed connections, by reason.");
  for (std::size_t i = 0; i < stats.closes.size(); ++i) {
    text.sample(fmt::format("{{reason=\"{}\"}}", http::close_reasons[i].name()), stats.closes[i]);
  }
  text.begin("requests_total", "counter", "Answered requests, by status.");
  for (std::size_t i = 0; i < stats.replies.size(); ++i) {
    if (i > 0 && stats.replies[i] == 0) continue;
    text.sample(fmt::format("{{status=\"{}\"}}", http::Stats::first_status + i), stats.replies[i]);
  }
  text.histogram("request_duration_seconds", "From a request's first byte to the end of its reply.",
                 stats.latency);
  text.histogram("timer_lateness_seconds", "How late the expired deadlines were acted on.",
                 stats.timer_lateness);
  text.histogram("loop_lag_seconds", "How long each turn kept its loop from looking for events.",
                 stats.loop_lag);
  text.begin("log_lines_dropped_total", "counter",
             "Log lines that their destination could not take.");
  text.sample("", snapshot.dropped_log_lines);
  return text.take();
}

}  // namespace tickheap::program
