#include "http/fixture.hpp"

namespace tickheap::testing {
namespace {

class Deadlines : public CoreTest {
 protected:
  /// Checks that nothing happens until the last nanosecond of `timeout`.
  void expire_after(Duration timeout) {
    client().advance(timeout - 1ns);
    EXPECT_EQ(client().output, "");
    EXPECT_FALSE(client().ended);
    client().advance(1ns);
  }
};

TEST_F(Deadlines, CloseANeverUsedConnectionInSilence) {
  client().arrive("\r\n");
  expire_after(30s);
  EXPECT_EQ(client().ended, closed::never_used);
  EXPECT_EQ(client().output + warnings, "");
}

TEST_F(Deadlines, Give408ToAHeadThatDripsCountingFromItsFirstByte) {
  client().advance(20s);
  client().arrive("GET / HT");
  for (const char* byte : {"T", "P"}) {
    client().advance(10s);
    client().arrive(byte);
  }
  expire_after(10s);
  const ParsedReply reply = client().reply();
  EXPECT_EQ(reply.status, 408);
  EXPECT_EQ(reply["Connection"], "close");
  EXPECT_EQ(client().ended, closed::header_timeout);
}

TEST_F(Deadlines, ServeASplitRequestAfterIdlingPastTheHeadTimeout) {
  EXPECT_EQ(ask(request_for("/"))["Keep-Alive"], "timeout=74");
  client().advance(74s);
  client().arrive("GET / HTTP/1.1\r\n");
  client().advance(29s);
  EXPECT_EQ(ask("Host: h\r\n\r\n").status, 200);
  expire_after(75s);
  EXPECT_EQ(client().ended, closed::idle_timeout);
  EXPECT_EQ(client().output, "");
}

TEST_F(Deadlines, AreOffAtZero) {
  server.options.timeouts = {0s, 0s, 0s, 0s, 0s, 0s, 0s};
  for (const std::string& part : {std::string("\r\n"), std::string("POST / HTTP/1.1\r\n"),
                                  std::string("Host: h\r\nContent-Length: 1\r\n\r\n")}) {
    client().arrive(part);
    EXPECT_EQ(client().deadline, never);
  }
  EXPECT_EQ(ask("x")["Keep-Alive"], "");
  EXPECT_EQ(client().deadline, never);
}

TEST_F(Deadlines, Give408ToABodyThatStallsCountingFromItsLastByte) {
  client().arrive(post("/", 1'000'000));
  for (int n = 0; n < 5; ++n) {
    client().advance(29s);
    client().arrive(std::string(10'000, 'x'));
  }
  expire_after(30s);
  EXPECT_EQ(client().reply().status, 408);
  EXPECT_EQ(client().ended, closed::body_timeout);
}

TEST_F(Deadlines, DropABodyThatTricklesBelowTheMinimumRate) {
  client().arrive(post("/", 1'000'000));
  client().advance(20s);
  client().arrive(std::string(256, 'x'));
  expire_after(11s);
  EXPECT_EQ(client().reply().status, 408);
  EXPECT_EQ(client().ended, closed::too_slow);
}

TEST_F(Deadlines, Give503ToAnOverrunTellTheHandlerOnceAndDropItsLateReply) {
  http::Reply late;
  int told = 0;
  route("GET", "/slow",
        [&](Request& request, Response& response) {
          EXPECT_EQ(request.deadline(), server.now + 200s);
          late = response.defer();
          late.on_cancel([&] { ++told; });
        },
        {.handler_timeout = 200s});
  ask(request_for("/slow"));
  expire_after(200s);  // well past the idle timeout
  EXPECT_EQ(client().reply().status, 503);
  EXPECT_TRUE(late.cancelled() && late.request().stop_token().stop_requested());
  late.response().text("late");
  late.send();
  EXPECT_EQ(ask(request_for("/")).body, "hello");
  EXPECT_EQ(client().output, "");
  client().leave();
  EXPECT_EQ(told, 1);
}

TEST_F(Deadlines, LeaveAQuietEventStreamAlone) {
  http::EventStream events;
  route("GET", "/events", [&](Request&, Response& response) { events = response.events(); });
  ask(request_for("/events"));
  client().advance(1000h);
  events.send("one\r\ntwo\rthree", "name", "7");
  events.end();
  EXPECT_EQ(ask("").body, "event: name\nid: 7\ndata: one\ndata: two\ndata: three\n\n");
}

TEST_F(Deadlines, ChargeEachSideOfAStreamedBodyOnlyForItsOwnTime) {
  std::coroutine_handle<> busy;
  struct Work : std::suspend_always {
    std::coroutine_handle<>* handle;
    void await_suspend(std::coroutine_handle<> self) const { *handle = self; }
  };
  route("POST", "/upload",
        [&](Request& request, Response&) -> Task<> {
          for (;;) {
            const std::string_view piece = co_await request.read();
            EXPECT_EQ(request.deadline(), server.now + 60s);
            if (!piece.empty()) co_await Work{{}, &busy};
          }
        },
        {.body_timeout = 10s, .stream_body = true});
  client().arrive(post("/upload", 1'000'000));
  for (int n = 0; n < 5; ++n) {
    client().advance(9s);
    client().arrive(std::string(5'000, 'x'));
    EXPECT_FALSE(client().reading);
    client().advance(59s);
    busy.resume();
  }
  expire_after(10s);
  EXPECT_EQ(client().reply().status, 408);
}

TEST_F(Deadlines, AtShutdownCloseIdleConnectionsSoonAndLetBusyOnesFinish) {
  FakeConnection busy(server);
  busy.arrive(post("/", 2) + "o");
  ask(request_for("/"));
  server.context().shutting_down = true;
  busy.shutting_down();
  client().shutting_down();
  client().advance(1s);
  EXPECT_EQ(client().ended, closed::shutdown);
  busy.arrive("k");
  const ParsedReply reply = busy.reply();
  EXPECT_EQ(reply.body, "ok");
  EXPECT_EQ(reply["Connection"], "close");
}

}  // namespace
}  // namespace tickheap::testing
