#pragma once

#include <optional>
#include <thread>

#include <gtest/gtest.h>
#include <tickheap/http/server.hpp>

#include "support/client.hpp"

namespace tickheap::testing {

/// A real server on loopback. Set `options`, add routes to `server()`, then `connect`.
class ServerTest : public ::testing::Test {
 protected:
  ServerTest() { options.threads = 2; }

  // Here, and not in the destructor, so that handlers can use the members of a derived fixture.
  void TearDown() override { stop(); }

  http::Server& server() { return server_ ? *server_ : server_.emplace(options); }

  Client connect(int receive_buffer = 0) {
    if (!thread_.joinable()) {
      endpoint_ = server().listen("127.0.0.1:0");
      thread_ = std::jthread([this] { server_->run(); });
    }
    return Client(endpoint_, receive_buffer);
  }

  void wait_for_exit() { thread_.join(); }

  void stop() {
    if (thread_.joinable()) {
      server_->shutdown();
      server_->shutdown();
      thread_.join();
    }
    server_.reset();
  }

  bool has_closed(CloseReason reason, std::uint64_t count = 1) {
    const auto index = static_cast<std::size_t>(std::ranges::find(http::close_reasons, reason) -
                                                http::close_reasons.begin());
    return eventually([&] { return server_->stats().closes[index] == count; });
  }

  http::ServerOptions options;

 private:
  std::optional<http::Server> server_;
  Endpoint endpoint_;
  std::jthread thread_;
};

}  // namespace tickheap::testing
