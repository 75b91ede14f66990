// Server-sent events, with a coroutine for each client and no thread.
//   event_stream [HOST:PORT]

#include <iostream>
#include <string>

#include <tickheap/http/server.hpp>
#include <tickheap/loop/waits.hpp>

using namespace std::chrono_literals;
using tickheap::http::Request;
using tickheap::http::Response;

/// When the client leaves, the coroutine is destroyed where it waits.
tickheap::Task<> count(Request& request, Response& response) {
  tickheap::http::EventStream events = response.events();
  for (int n = 1;; ++n) {
    if (!events.send(std::to_string(n))) co_await events.ready();
    co_await tickheap::sleep_for(request.loop(), 100ms);
  }
}

int main(int argc, char** argv) {
  tickheap::http::Server server;
  server.shutdown_on_signals();
  server.get("/events", count);
  server.get("/", [](Request&, Response& response) {
    response.html(R"(<h1></h1><script>
      new EventSource("events").onmessage = e => document.querySelector("h1").textContent = e.data;
    </script>)");
  });
  std::cout << "Listening on " << server.listen(argc > 1 ? argv[1] : "127.0.0.1:8080").to_string()
            << std::endl;
  server.run();
}
