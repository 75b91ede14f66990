// The same table of 200 routes, on tickheap::http or on cpp-httplib.
//   http_routes tickheap|cpp-httplib PORT FOLDER

#include <string>

#include <httplib.h>
#include <tickheap/http/server.hpp>
#include <tickheap/loop/waits.hpp>

#include "memory.hpp"

namespace {

using tickheap::Task;
using tickheap::http::Request;
using tickheap::http::Response;

constexpr int routes = 200;
constexpr std::size_t largest_upload = std::size_t{1} << 30;

std::string prefix(int route) { return "/api/r" + std::to_string(route) + "/"; }

void add_other_styles(tickheap::http::Server& server) {
  server.get("/deferred/:id", [](Request& request, Response& response) {
    request.loop().post([reply = response.defer()]() mutable {
      reply.response().text(reply.request().param("id"));
      reply.send();
    });
  });
  server.get("/coroutine/:id", [](Request& request, Response& response) -> Task<> {
    co_await tickheap::sleep_until(request.loop(), request.loop().woke_at());
    response.text(request.param("id"));
  });
  server.get("/blocking/:id",
             [](Request& request, Response& response) { response.text(request.param("id")); },
             {.blocking = true});
  server.post("/upload",
              [](Request& request, Response& response) -> Task<> {
                std::size_t size = 0;
                for (auto piece = co_await request.read(); !piece.empty();
                     piece = co_await request.read())
                  size += piece.size();
                response.text(std::to_string(size));
              },
              {.max_body = largest_upload, .stream_body = true});
  server.get("/events", [](Request& request, Response& response) -> Task<> {
    for (auto events = response.events();; events.send("tick")) {
      co_await tickheap::sleep_for(request.loop(), std::chrono::milliseconds(500));
    }
  });
  server.get("/allocations", [](Request&, Response& response) {
    response.text(std::to_string(bench::allocations()));
  });
}

void serve_with_tickheap(const std::string& port, const char* folder) {
  tickheap::http::Server server({.threads = 1});
  for (int route = 0; route < routes; ++route) {
    server.get(prefix(route) + ":id",
               [](Request& request, Response& response) { response.text(request.param("id")); });
  }
  add_other_styles(server);
  server.serve_files("/", folder);
  server.listen("127.0.0.1:" + port);
  server.run();
}

void serve_with_httplib(const std::string& port) {
  httplib::Server server;
  server.new_task_queue = [] {
    return new httplib::ThreadPool(128);
  };  // it needs one per connection
  server.set_keep_alive_max_count(std::size_t{1} << 30).set_tcp_nodelay(true);
  for (int route = 0; route < routes; ++route) {
    server.Get(prefix(route) + "([^/]+)",
               [](const httplib::Request& request, httplib::Response& response) {
                 response.set_content(request.matches[1], "text/plain");
               });
  }
  server.Post("/upload", [](const httplib::Request&, httplib::Response& response,
                            const httplib::ContentReader& read) {
    std::size_t size = 0;
    read([&](const char* /*bytes*/, std::size_t count) {
      return (size += count) <= largest_upload;
    });
    response.set_content(std::to_string(size), "text/plain");
  });
  server.listen("127.0.0.1", std::stoi(port));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  std::string(argv[1]) == "tickheap" ? serve_with_tickheap(argv[2], argv[3])
                                     : serve_with_httplib(argv[2]);
}
