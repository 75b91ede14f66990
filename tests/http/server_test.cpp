#include <atomic>
#include <future>
#include <latch>
#include <utility>

#include <tickheap/loop/waits.hpp>

#include "http/running_server.hpp"

namespace tickheap::testing {
namespace {

using http::Request;
using http::Response;

class Sockets : public ServerTest {
 protected:
  /// Call it once the options are set.
  void add_routes() {
    server().get(
        "/", [](Request& request, Response& response) { response.text(request.peer().host()); });
    server().post("/", [](Request& request, Response& response) { response.text(request.body()); });
    server().get("/slow", [](Request& request, Response& response) -> Task<> {
      co_await sleep_for(request.loop(), 400ms);
      response.text("slow");
    });
    server().get("/forever",
                 [this](Request& request, Response&) {
                   std::promise<void> stopped;
                   const std::stop_callback on_stop(request.stop_token(),
                                                    [&] { stopped.set_value(); });
                   ++started;
                   stopped.get_future().wait();
                   ++told;
                 },
                 {.blocking = true});
  }

  std::atomic<int> started = 0;
  std::atomic<int> told = 0;
};

TEST_F(Sockets, CloseEachKindOfQuietClientAndNeverEarly) {
  options.timeouts.header = options.timeouts.body = options.timeouts.idle = 200ms;
  add_routes();
  for (const auto& [sent, reply] :
       {std::pair<std::string, std::string>("", ""),
        {"GET", "HTTP/1.1 408"},
        {request_for("/", "Content-Length: 1\r\n", "POST"), "HTTP/1.1 408"},
        {request_for("/"), "HTTP/1.1 200"}}) {
    const TimePoint begun = steady_now();
    Client client = connect();
    client.send(sent);
    EXPECT_EQ(client.read_to_end().substr(0, 12), reply);
    EXPECT_GE(steady_now() - begun, 200ms);
    EXPECT_FALSE(client.was_reset());
  }
  for (const CloseReason reason :
       {closed::never_used, closed::header_timeout, closed::body_timeout, closed::idle_timeout}) {
    EXPECT_TRUE(has_closed(reason)) << reason.name();
  }
}

TEST_F(Sockets, ServeWhatArrivedInTimeWhileTheServerWasStalled) {
  options.threads = 1;
  options.timeouts.header = options.timeouts.idle = 600ms;
  add_routes();
  std::vector<Client> clients;  // more than one turn's worth of events
  while (clients.size() < 400) clients.push_back(connect());
  ASSERT_TRUE(eventually([&] { return server().stats().connections[0] == clients.size(); }));
  std::latch stalled(1);
  server().loop().post([&] {
    stalled.count_down();
    std::this_thread::sleep_for(900ms);
  });
  stalled.wait();
  for (Client& client : clients) client.send(request_for("/"));
  for (Client& client : clients) ASSERT_EQ(client.read_reply().body, "127.0.0.1");
}

TEST_F(Sockets, LetAClientThatIsStillUploadingReadItsRefusal) {
  add_routes();
  Client client = connect();
  EXPECT_TRUE(client.send(request_for("/", "Content-Length: 20971520\r\n", "POST") +
                          std::string(20 << 20, 'x')));
  const ParsedReply reply = client.read_reply();
  EXPECT_EQ(reply.status, 413);
  EXPECT_EQ(reply["Connection"], "close");
  EXPECT_EQ(client.read_to_end(), "");
  EXPECT_FALSE(client.was_reset());
}

TEST_F(Sockets, GiveFullRepliesAfterAHalfCloseAndPastTheIdleTimeout) {
  options.timeouts.idle = 200ms;
  add_routes();
  const std::string body(3'000'000, 'b');
  Client client = connect();
  client.send(request_for("/slow") + request_for("/"));
  client.half_close();
  EXPECT_EQ(client.read_reply().body, "slow");
  EXPECT_EQ(client.read_reply().status, 200);
  EXPECT_EQ(client.read_to_end(), "");

  client = connect();
  client.send(request_for("/", "Content-Length: 3000000\r\n", "POST") + body);
  client.half_close();
  EXPECT_TRUE(client.read_reply().body == body);
}

TEST_F(Sockets, TellAHandlerWhenItsClientClosesOrResets) {
  add_routes();
  for (int n = 1; n <= 2; ++n) {
    Client client = connect();
    client.send(request_for("/forever"));
    ASSERT_TRUE(eventually([&] { return started == n; }));
    n == 1 ? client.close() : client.reset();
    EXPECT_TRUE(eventually([&] { return told == n; }));
  }
}

TEST_F(Sockets, TellAQuietStreamWhenItsClientCloses) {
  server().get("/events", [this](Request&, Response& response) {
    const auto events = std::make_shared<http::EventStream>(response.events());
    events->on_cancel([this, events] { ++told; });
  });
  Client client = connect();
  client.send(request_for("/events"));
  client.read_until("\r\n\r\n");
  client.close();
  EXPECT_TRUE(eventually([&] { return told == 1; }));
}

TEST_F(Sockets, Give503WhenThePoolIsFullOrItsHandlerOverruns) {
  options.pool_threads = 1;
  options.pool_queue = 0;
  options.timeouts.handler = 500ms;
  add_routes();
  Client first = connect();
  first.send(request_for("/forever"));
  ASSERT_TRUE(eventually([&] { return started == 1; }));
  EXPECT_NE(connect().get("/forever").body.find("too busy"), std::string::npos);
  EXPECT_NE(first.read_reply().body.find("took too long"), std::string::npos);
}

TEST_F(Sockets, ReportWhatABlockingHandlerThrowsEvenAfterItsReplyHasEnded) {
  options.timeouts.handler = 50ms;
  options.on_warning = [this](std::string_view text) { started += text.ends_with("late") ? 1 : 0; };
  server().get("/",
               [](Request& request, Response&) {
                 eventually([stop = request.stop_token()] { return stop.stop_requested(); });
                 throw std::runtime_error("late");
               },
               {.blocking = true});
  EXPECT_EQ(connect().get("/").status, 503);
  EXPECT_TRUE(eventually([&] { return started == 1; }));
}

TEST_F(Sockets, TakeRepliesAndStreamsFromOtherThreads) {
  server().get("/stream",
               [](Request&, Response& response) {
                 http::Stream out = response.stream();
                 for (int n = 0; n < 300 && out.wait(); ++n) out.write(std::string(10'000, 's'));
               },
               {.blocking = true});
  server().get("/reply/:n", [](Request&, Response& response) {
    std::thread([reply = response.defer()]() mutable {
      reply.response().text(reply.request().param("n"));
      reply.send();
    }).detach();
  });
  const auto ask = [](Client client) {
    for (int n = 0; n < 100; ++n)
      EXPECT_EQ(client.get("/reply/" + std::to_string(n)).body, std::to_string(n));
    EXPECT_EQ(client.get("/stream").body.size(), 3'000'000U);
  };
  const std::jthread other(ask, connect());
  ask(connect());
}

TEST_F(Sockets, DropALateReplyAfterTheServerIsGone) {
  std::promise<http::Reply> held;
  server().get("/:a_name_too_long_to_be_inline",
               [&](Request&, Response& response) { held.set_value(response.defer()); });
  Client client = connect();
  client.send(request_for("/x"));
  http::Reply reply = held.get_future().get();
  stop();
  EXPECT_TRUE(reply.cancelled());
  EXPECT_EQ(reply.request().param("a_name_too_long_to_be_inline"), "x");
  reply.response().text("too late");
  reply.send();
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_F(Sockets, ResetAStreamThatShutdownCutsShort) {
  http::Stream kept;
  server().get("/", [&](Request&, Response& response) { kept = response.stream(); });
  Client client = connect();
  client.send("GET / HTTP/1.0\r\n\r\n");
  client.read_until("\r\n\r\n");
  stop();
  client.read_to_end();
  EXPECT_TRUE(client.was_reset());
}

TEST_F(Sockets, StopReadingFromAClientThatPipelinesAndNeverReads) {
  add_routes();
  std::string requests;
  while (requests.size() < (32U << 20)) requests += request_for("/");
  Client client = connect();
  EXPECT_LT(client.offer(requests), requests.size() / 2);
  EXPECT_EQ(connect().get("/").status, 200);
}

TEST_F(Sockets, EvictTheLongestIdleAcrossLoops) {
  options.limits.max_connections = 4;
  add_routes();
  std::vector<Client> clients;
  while (clients.size() < 4) clients.push_back(connect());
  for (const std::size_t n : {1U, 2U, 3U, 0U}) {
    clients[n].get("/");
    std::this_thread::sleep_for(5ms);
  }
  std::this_thread::sleep_for(100ms);
  for (const std::size_t n : {1U, 2U}) {
    clients.push_back(connect());
    EXPECT_EQ(clients.back().get("/").status, 200);
    EXPECT_EQ(clients[n].read_to_end(), "");
  }
  EXPECT_EQ(clients[0].get("/").status, 200);
  EXPECT_TRUE(has_closed(closed::evicted, 2));
}

TEST_F(Sockets, AccountForAResetInEveryPhase) {
  add_routes();
  server().get("/large",
               [](Request&, Response& response) { response.text(std::string(20 << 20, 'x')); });
  using enum http::Phase;
  for (const auto& [phase, sent] : {std::pair<http::Phase, std::string>(opened, ""),
                                    {head, "GET"},
                                    {body, request_for("/", "Content-Length: 1\r\n", "POST")},
                                    {handler, request_for("/forever")},
                                    {writing, request_for("/large")},
                                    {idle, request_for("/")},
                                    {linger, "bad\r\n"}}) {
    Client client = connect();
    client.send(sent);
    const auto count = [this, index = std::to_underlying(phase)] {
      return server().stats().connections[index];
    };
    EXPECT_TRUE(eventually([&] { return count() == 1; })) << sent;
    client.reset();
    EXPECT_TRUE(eventually([&] { return count() == 0; })) << sent;
  }
  EXPECT_TRUE(has_closed(closed::reset, 6));
  EXPECT_TRUE(has_closed(closed::bad_request));
}

TEST_F(Sockets, ShutDownByTheDeadlineWhateverIsStillBusy) {
  options.timeouts.shutdown = 800ms;
  add_routes();
  Client slow = connect();
  Client stuck = connect();
  slow.send(request_for("/slow"));
  stuck.send(request_for("/forever"));
  const TimePoint begun = steady_now();
  server().shutdown();
  EXPECT_EQ(slow.read_reply()["Connection"], "close");
  wait_for_exit();
  EXPECT_GE(steady_now() - begun, 800ms);
  EXPECT_EQ(stuck.read_to_end(), "");
  EXPECT_TRUE(eventually([&] { return told == 1; }));
}

}  // namespace
}  // namespace tickheap::testing
