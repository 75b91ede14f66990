// A small JSON API, with a slow handler that has a deadline of its own.
//   json_api [HOST:PORT]

#include <charconv>
#include <iostream>
#include <string>

#include <tickheap/http/server.hpp>

using namespace std::chrono_literals;
using tickheap::http::Request;
using tickheap::http::Response;

/// Counts the primes below :limit, the slow way. It runs in the worker pool, so it may take its
/// time.
void count_primes(Request& request, Response& response) {
  const std::string text = request.param("limit");
  unsigned long limit = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), limit);
  if (error != std::errc() || end != text.data() + text.size()) {
    response.status(400).json(R"({"error":"the limit must be a whole number"})");
    return;
  }
  // Past the deadline, or once the client has left, there is nobody to count for.
  const std::stop_token stop = request.stop_token();
  unsigned long count = 0;
  for (unsigned long n = 2; n < limit && !stop.stop_requested(); ++n) {
    unsigned long divisor = 2;
    while (divisor * divisor <= n && n % divisor != 0) ++divisor;
    if (divisor * divisor > n) ++count;
  }
  response.json(R"({"primes":)" + std::to_string(count) + "}");
}

int main(int argc, char** argv) {
  tickheap::http::Server server;
  server.shutdown_on_signals();
  server.get("/primes/:limit", count_primes, {.handler_timeout = 1s, .blocking = true});
  server.post("/length", [](Request& request, Response& response) {
    response.json(R"({"bytes":)" + std::to_string(request.body().size()) + "}");
  });
  std::cout << "Listening on " << server.listen(argc > 1 ? argv[1] : "127.0.0.1:8080").to_string()
            << std::endl;
  server.run();
}
