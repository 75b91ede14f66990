// The HTTP state machine, given any bytes. How they are split must not change the replies, and with
// jumps of the clock in between, the connection must still end and be accounted for.

#include <fuzzer/FuzzedDataProvider.h>

#include <array>
#include <numeric>

#include "http/fake_connection.hpp"
#include "support/require.hpp"

namespace tickheap::testing {
namespace {

using namespace std::chrono_literals;
using http::Request;
using http::Response;

/// Valid beginnings, without which most inputs would end at the first line.
constexpr std::array beginnings{
    "",
    "GET /",
    "GET /d HTTP/1.1\r\nHost: h\r\n",
    "POST / HTTP/1.0\r\n",
    "POST /s HTTP/1.1\r\nHost: h\r\nContent-Length: 5\r\n\r\n",
    "POST /s HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n",
    "POST / HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\nTransfer-Encoding: "
    "chunked\r\n\r\n1\r\na\r\n0\r\n"};

void set_up(FakeServer& server) {
  server.options.limits = {.max_target = 100, .max_head = 400, .max_fields = 8, .max_body = 300};
  const auto echo = [](Request& request, Response& response) {
    response.text(std::string(request.path()) + request.query("q").value_or("") + request.body());
  };
  const auto deferred = [](Request&, Response& response) { response.defer().send(); };
  const auto streamed = [](Request& request, Response& response) -> Task<> {
    std::string all;
    for (auto piece = co_await request.read(); !piece.empty(); piece = co_await request.read())
      all += piece;
    response.stream().write(all);
  };
  server.router.add("GET", "/:any", {echo});
  server.router.add("POST", "/*", {echo});
  server.router.add("GET", "/d", {deferred});
  server.router.add("POST", "/s", {streamed, {.stream_body = true}});
}

/// The statuses and bodies that come back. `pause` is called between pieces.
template <class Pause>
std::string converse(std::string_view bytes, std::size_t piece_size, Pause pause) {
  static FakeServer server;
  static std::uint64_t conversations = 0;
  if (conversations++ == 0) set_up(server);
  server.now = TimePoint();
  std::string output;
  {
    FakeConnection client(server);
    const auto settle = [&] {
      do {
        output += client.drain();
        if (client.phase() == http::Phase::handler || client.phase() == http::Phase::writing)
          client.settle();
        client.arrive({});
      } while (!client.output.empty());
    };
    for (; !bytes.empty(); bytes.remove_prefix(std::min(piece_size, bytes.size()))) {
      client.arrive(bytes.substr(0, piece_size));
      pause(client);
      settle();
    }
    for (int n = 0; n < 3; ++n, settle()) client.advance(1000h);
    require(client.ended.has_value(), "a quiet connection ends");
  }
  http::Stats stats;
  server.context().counters.add_to(stats);
  require(stats.connections == decltype(stats.connections){}, "the phases add up");
  require(std::reduce(stats.closes.begin(), stats.closes.end()) == conversations,
          "the close has a reason");
  require(output.empty() || output.starts_with("HTTP/1.1 "), "the output is replies");

  for (std::size_t at = 0; (at = output.find("\r\nDate: ", at)) != std::string::npos;)
    output.erase(at++ + 8, 29);
  return output;
}

}  // namespace
}  // namespace tickheap::testing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tickheap::testing;
  FuzzedDataProvider input(data, size);
  const auto piece_size = input.ConsumeIntegralInRange<std::size_t>(1, 40);
  auto jumps = input.ConsumeIntegral<std::uint64_t>();
  std::string bytes = input.PickValueInArray(beginnings);
  bytes += input.ConsumeRemainingBytesAsString();

  const auto no_pause = [](FakeConnection&) {};
  require(converse(bytes, size + 1, no_pause) == converse(bytes, piece_size, no_pause),
          "splits change nothing");
  converse(bytes, piece_size, [&](FakeConnection& client) {
    jumps = std::rotr(jumps, 3);
    client.advance(jumps % 8 * (jumps % 8) * 1300ms);
  });
  return 0;
}
