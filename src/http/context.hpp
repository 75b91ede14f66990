#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "http/counters.hpp"
#include "http/exchange.hpp"
#include "http/file_cache.hpp"
#include "http/worker_pool.hpp"

namespace tickheap::http::detail {

/// What the sessions of one loop share. That loop's thread only.
class Context {
 public:
  Context(EventLoop& event_loop, const ServerOptions& server_options, const Router& routes,
          WorkerPool& workers);

  ~Context();

  Exchange& lend_exchange();
  void take_back(Exchange& exchange) noexcept;
  void drop_spares() noexcept { spare_exchanges_.clear(); }

  void request_ended(const RequestRecord& record) noexcept;
  void connection_closed(CloseReason reason) noexcept;
  void warn(std::string_view message) const noexcept;
  void warn(const Request& request, std::string_view message) const noexcept;

  void trace(const TimerTrace& event) const noexcept {
    if (options.on_timer) options.on_timer(event);
  }

  EventLoop& loop;
  const ServerOptions& options;
  const Router& router;
  WorkerPool& pool;
  HeadWriter head_writer;
  Counters counters;
  /// The time that the session now at work last read. No event that it is handling is later.
  TimePoint now;
  bool shutting_down = false;
  std::size_t connections = 0;
  /// Coroutines that have sent their replies, and are still at work.
  std::unordered_set<std::shared_ptr<Exchange>> finishing;
  /// One for each folder that is served.
  std::vector<std::unique_ptr<FileCache>> file_caches;

 private:
  std::vector<std::shared_ptr<Exchange>> spare_exchanges_;
};

}  // namespace tickheap::http::detail
