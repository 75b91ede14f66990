#include "http/context.hpp"

namespace tickheap::http::detail {
namespace {

constexpr std::size_t most_spare_exchanges = 64;

}  // namespace

Context::Context(EventLoop& event_loop, const ServerOptions& server_options, const Router& routes,
                 WorkerPool& workers)
    : loop(event_loop),
      options(server_options),
      router(routes),
      pool(workers),
      head_writer(options.timeouts.idle) {
  spare_exchanges_.reserve(most_spare_exchanges);
}

Context::~Context() {
  for (const auto& exchange : finishing) exchange->cancel_task();
}

Exchange& Context::lend_exchange() {
  if (spare_exchanges_.empty()) spare_exchanges_.push_back(std::make_shared<Exchange>(*this));
  Exchange& exchange = *spare_exchanges_.back();
  exchange.session_share = std::move(spare_exchanges_.back());
  spare_exchanges_.pop_back();
  return exchange;
}

void Context::take_back(Exchange& exchange) noexcept {
  std::shared_ptr<Exchange> share = std::move(exchange.session_share);
  if (!exchange.reusable() || spare_exchanges_.size() == most_spare_exchanges) return;
  exchange.recycle();
  spare_exchanges_.push_back(std::move(share));
}

void Context::request_ended(const RequestRecord& record) noexcept {
  if (record.status != 0) counters.replied(record.status, record.duration);
  if (options.on_request) options.on_request(record);
}

void Context::connection_closed(CloseReason reason) noexcept {
  --connections;
  counters.closed(reason);
  if (options.on_close) options.on_close(reason);
}

void Context::warn(std::string_view message) const noexcept {
  if (options.on_warning) options.on_warning(message);
}

void Context::warn(const Request& request, std::string_view message) const noexcept {
  if (!options.on_warning) return;
  try {
    warn(std::string(request.method())
             .append(" ")
             .append(request.target())
             .append(": ")
             .append(message));
  } catch (const std::bad_alloc&) {
    warn(message);
  }
}

}  // namespace tickheap::http::detail
