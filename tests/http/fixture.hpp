#pragma once

#include <gtest/gtest.h>

#include "http/fake_connection.hpp"

namespace tickheap::testing {

using namespace std::chrono_literals;
using http::Request;
using http::Response;

/// A server with `GET /` and `POST /`, which echoes, and one connection to it.
class CoreTest : public ::testing::Test {
 protected:
  CoreTest() {
    route("GET", "/", [](Request&, Response& response) { response.text("hello"); });
    route("POST", "/", [](Request& request, Response& response) { response.text(request.body()); });
    server.options.on_warning = [this](std::string_view message) { warnings += message; };
  }

  void route(std::string_view method, std::string_view pattern, http::Handler handler,
             http::RouteOptions options = {}) {
    server.router.add(method, pattern, {std::move(handler), options});
  }

  FakeConnection& client() { return connection ? *connection : connection.emplace(server); }

  ParsedReply ask(std::string_view request) {
    client().arrive(request);
    client().settle();
    return client().reply(!request.starts_with("HEAD"));
  }

  static std::string post(std::string_view target, std::size_t length,
                          const std::string& fields = "") {
    return request_for(target, "Content-Length: " + std::to_string(length) + "\r\n" + fields,
                       "POST");
  }

  static std::string chunked(const std::string& body, std::string_view target = "/") {
    return request_for(target, "Transfer-Encoding: chunked\r\n", "POST") + body;
  }

  std::string warnings;
  FakeServer server;
  std::optional<FakeConnection> connection;
};

}  // namespace tickheap::testing
