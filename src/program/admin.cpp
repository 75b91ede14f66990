#include "program/admin.hpp"

#include "status_page.hpp"
#include "tickheap/loop/waits.hpp"

namespace tickheap::program {
namespace {

using http::Request;
using http::Response;

http::ServerOptions admin_options() {
  http::ServerOptions options;
  options.threads = 1;
  options.limits.max_connections = 32;
  options.timeouts.shutdown = std::chrono::milliseconds(50);
  return options;
}

}  // namespace

Admin::Admin(const Endpoint& address, std::function<Snapshot()> snapshot)
    : snapshot_(std::move(snapshot)),
      server_(admin_options()),
      endpoint_(server_.listen(listen_on(address))) {
  server_.get("/", [](Request&, Response& response) {
    response.header("Content-Security-Policy",
                    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
                    "connect-src 'self'; img-src data:");
    response.html(status_page);
  });
  server_.get("/healthz", [this](Request&, Response& response) {
    const bool stopping = snapshot_().shutting_down;
    response.status(stopping ? 503 : 200).text(stopping ? "shutting down\n" : "ok\n");
  });
  server_.get("/metrics", [this](Request&, Response& response) {
    response.body(format_metrics(snapshot_()), "text/plain; version=0.0.4; charset=utf-8");
  });
  server_.get("/events", std::bind_front(&Admin::send_events, this));
  thread_ = std::jthread([this] { server_.run(); });
}

Admin::~Admin() { server_.shutdown(); }

/// Each event is the text of /metrics, so the page shows exactly what Prometheus would see.
Task<> Admin::send_events(Request& request, Response& response) {
  http::EventStream events = response.events();
  while (co_await events.ready()) {
    events.send(format_metrics(snapshot_()));
    co_await sleep_for(request.loop(), std::chrono::milliseconds(500));
  }
}

}  // namespace tickheap::program
