#pragma once

#include <functional>
#include <string_view>
#include <thread>

#include "program/metrics.hpp"
#include "tickheap/http/server.hpp"

namespace tickheap::program {

/// Serves the status page, /metrics and /healthz from a thread of its own, so that it answers
/// however busy the main server is, and is not counted in what it reports.
class Admin {
 public:
  /// `snapshot` is called on that thread.
  Admin(const Endpoint& address, std::function<Snapshot()> snapshot);
  Admin(const Admin&) = delete;
  Admin& operator=(const Admin&) = delete;
  ~Admin();

  const Endpoint& endpoint() const noexcept { return endpoint_; }

 private:
  Task<> send_events(http::Request& request, http::Response& response);

  std::function<Snapshot()> snapshot_;
  http::Server server_;
  Endpoint endpoint_;
  std::jthread thread_;
};

}  // namespace tickheap::program
