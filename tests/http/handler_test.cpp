#include <tickheap/loop/waits.hpp>

#include "http/fixture.hpp"
#include "support/allocation.hpp"

namespace tickheap::testing {
namespace {

using Routes = CoreTest;
using Handlers = CoreTest;
using Streams = CoreTest;

http::Handler saying(std::string text, std::vector<std::string> params = {}) {
  return
      [text = std::move(text), params = std::move(params)](Request& request, Response& response) {
        std::string all = text;
        for (const std::string& name : params) all += " " + request.param(name);
        response.text(all);
      };
}

TEST_F(Routes, PreferLiteralsAndDecodeParameters) {
  route("GET", "/users/:id/posts/:post", saying("post", {"id", "post"}));
  route("GET", "/users/me/settings", saying("settings"));
  route("GET", "/users/*rest", saying("rest", {"rest"}));
  EXPECT_EQ(ask(request_for("/users/m%65/settings")).body, "settings");
  EXPECT_EQ(ask(request_for("/users/me/posts/a%2Fb+%C3%A9")).body, "post me a/b+é");
  EXPECT_EQ(ask(request_for("/users//posts/1")).body, "rest /posts/1");
  EXPECT_EQ(ask(request_for("/users/")).body, "rest ");
  EXPECT_EQ(ask(request_for("/users")).status, 404);
}

TEST_F(Routes, DecodeQueryValues) {
  route("GET", "/q", [](Request& request, Response& response) {
    for (const char* name : {"a b", "flag", "odd", "absent"})
      response.header("V", request.query(name).value_or("none"));
  });
  EXPECT_NE(ask(request_for("/q?a+b=1%262+3&a%20b=no&flag&odd=100%"))
                .head.find("V: 1&2 3\r\nV: \r\nV: 100%\r\nV: none"),
            std::string::npos);
}

TEST_F(Routes, AnswerHeadOptionsAnd405) {
  const ParsedReply head = ask(request_for("/", "", "HEAD"));
  EXPECT_EQ(head["Content-Length"], "5");
  EXPECT_EQ(client().output, "");
  for (const auto& [method, target, status] :
       {std::tuple("PUT", "/", 405), {"OPTIONS", "/", 204}, {"OPTIONS", "*", 204}}) {
    const ParsedReply reply = ask(request_for(target, "", method));
    EXPECT_EQ(reply.status, status);
    EXPECT_EQ(reply["Allow"], "GET, HEAD, OPTIONS, POST");
  }
}

TEST_F(Routes, RefuseMistakesAtSetUp) {
  for (const char* pattern : {"/", "x", "/*a/b", "/:"}) {
    EXPECT_THROW(route("GET", pattern, saying("")), std::invalid_argument) << pattern;
  }
  EXPECT_THROW(route("get", "/x", saying("")), std::invalid_argument);
  EXPECT_THROW(route("GET", "/x", saying(""), {.stream_body = true}), std::invalid_argument);
}

TEST_F(Handlers, GetAPrompt100OrA413WithNone) {
  route("POST", "/small", saying("ok"), {.max_body = 3});
  EXPECT_EQ(ask(post("/small", 3, "Expect: 100-Continue\r\n")).status, 100);
  EXPECT_EQ(ask("abc").status, 200);
  EXPECT_EQ(ask(post("/small", 4, "Expect: 100-continue\r\n")).status, 413);
}

TEST_F(Handlers, ThatThrowGiveA500WithNoDetail) {
  route("GET", "/plain", [](Request&, Response& response) {
    response.header("X-Secret", "1");
    throw std::runtime_error("secret");
  });
  route("GET", "/later", [](Request& request, Response&) -> Task<> {
    co_await sleep_for(request.loop(), 0s);
    throw 7;  // NOLINT(*-exception-baseclass)
  });
  route("GET", "/dropped",
        [](Request&, Response& response) { static_cast<void>(response.defer()); });
  for (const char* target : {"/plain", "/later", "/dropped"}) {
    const ParsedReply reply = ask(request_for(target));
    EXPECT_EQ(reply.body, "500 Internal Server Error\n");
    EXPECT_EQ(reply["X-Secret"], "");
  }
  EXPECT_NE(warnings.find("GET /plain: secret"), std::string::npos);
  EXPECT_EQ(ask(request_for("/")).body, "hello");
}

TEST_F(Handlers, CannotSplitAReply) {
  route("GET", "/x", [](Request&, Response& response) {
    EXPECT_THROW(response.header("A", "b\r\nC: d"), std::invalid_argument);
    EXPECT_THROW(response.header("A\n", "b"), std::invalid_argument);
    EXPECT_THROW(response.header("content-length", "1"), std::invalid_argument);
    EXPECT_THROW(response.redirect("/\n"), std::invalid_argument);
    EXPECT_THROW(response.body("", "a\rb"), std::invalid_argument);
    EXPECT_THROW(response.status(100), std::invalid_argument);
    response.status(204).text("not allowed here");
  });
  EXPECT_EQ(ask(request_for("/x")).status, 204);
  EXPECT_EQ(client().output, "");
}

TEST_F(Handlers, AnswerPipelinedRequestsInOrderAroundADeferredOne) {
  http::Reply held;
  route("GET", "/held", [&](Request&, Response& response) { held = response.defer(); });
  EXPECT_EQ(ask(post("/", 1) + "1" + request_for("/held") + post("/", 1) + "3").body, "1");
  EXPECT_EQ(client().output, "");
  held.response().text("2");
  held.send();
  EXPECT_EQ(ask("").body, "2");
  EXPECT_EQ(client().reply().body, "3");
}

TEST_F(Handlers, AreNotCalledWhileAPipeliningClientDoesNotRead) {
  std::string requests;
  for (int n = 0; n < 5'000; ++n) requests += request_for("/");
  client().arrive(requests);
  int replies = 0;
  for (; !client().output.empty(); client().arrive("")) {
    EXPECT_LT(client().output.size(), 66'000U);
    for (std::string bytes = client().drain(); take_reply(bytes);) ++replies;
  }
  EXPECT_EQ(replies, 5'000);
}

TEST_F(Handlers, ThatReplyAtOnceCauseNoAllocation) {
  const std::string request = request_for("/?q=1", "User-Agent: something rather long\r\n");
  ask(request);
  const std::size_t before = allocation_count();
  client().arrive(request);
  EXPECT_EQ(allocation_count(), before);
}

TEST_F(Handlers, ThatAreCoroutinesAreDestroyedWhenTheClientLeaves) {
  const auto resource = std::make_shared<int>();
  route("GET", "/wait", [&](Request& request, Response&) -> Task<> {
    const std::shared_ptr<int> held = resource;  // NOLINT(*-unnecessary-copy-initialization)
    co_await sleep_for(request.loop(), 1h);
  });
  ask(request_for("/wait"));
  EXPECT_EQ(resource.use_count(), 2);
  client().leave();
  EXPECT_EQ(resource.use_count(), 1);
  EXPECT_TRUE(server.loop.timers().empty());
}

TEST_F(Handlers, ThatAreCoroutinesMayGoOnAfterTheirReply) {
  std::string saved;
  route("GET", "/:name", [&](Request& request, Response& response) -> Task<> {
    response.defer().send();
    for (int turn = 0; turn < 4; ++turn) co_await sleep_for(request.loop(), 0s);
    saved = request.param("name");
  });
  EXPECT_EQ(ask(request_for("/later")).status, 200);
  EXPECT_EQ(saved, "");
  client().leave();
  server.run_posted();
  server.run_posted();
  EXPECT_EQ(saved, "later");
  EXPECT_TRUE(server.context().finishing.empty());
}

TEST_F(Handlers, ThatReplyBeforeTheBodyIsReadCloseTheConnection) {
  route("POST", "/no",
        [](Request&, Response& response) -> Task<> {
          response.status(403);
          co_return;
        },
        {.stream_body = true});
  EXPECT_EQ(ask(post("/no", 100) + "some")["Connection"], "close");
  EXPECT_EQ(client().ended, closed::unread_body);
}

TEST_F(Streams, EchoABodyPieceByPiece) {
  route("POST", "/echo",
        [](Request& request, Response& response) -> Task<> {
          http::Stream out = response.stream();
          for (auto piece = co_await request.read(); !piece.empty();
               piece = co_await request.read())
            out.write(piece);
        },
        {.stream_body = true});
  ask(post("/echo", 6) + "abc");
  EXPECT_TRUE(client().output.ends_with("3\r\nabc\r\n"));
  EXPECT_EQ(ask("def").body, "abcdef");
}

TEST_F(Streams, HoldAWriterBackUntilTheClientReads) {
  int written = 0;
  route("GET", "/big", [&](Request&, Response& response) -> Task<> {
    http::Stream out = response.stream();
    for (; written < 1'000; ++written) {
      if (!out.write(std::string(1'000, 'x'))) co_await out.ready();
    }
  });
  ask(request_for("/big"));
  client().settle();
  EXPECT_LT(written, 250);
  std::string all;
  for (; !client().output.empty(); client().settle()) all += client().drain();
  EXPECT_EQ(take_reply(all).value().body.size(), 1'000'000U);
}

TEST_F(Streams, DropAClientThatFallsTooFarBehind) {
  server.options.limits.max_buffered = 200'000;
  http::Stream out;
  route("GET", "/s", [&](Request&, Response& response) { out = response.stream(); });
  ask(request_for("/s"));
  for (int n = 0; n < 100 && out.is_open(); ++n, client().settle())
    out.write(std::string(10'000, 'x'));
  EXPECT_EQ(client().ended, closed::overflow);
}

TEST_F(Streams, AreCutShortVisiblyWhenTheirHandlerThrows) {
  route("GET", "/s", [](Request& request, Response& response) -> Task<> {
    http::Stream out = response.stream();
    out.write("part");
    co_await sleep_for(request.loop(), 0s);
    throw std::runtime_error("no");
  });
  EXPECT_EQ(ask(request_for("/s")).status, 0);
  EXPECT_TRUE(client().was_reset);
}

TEST_F(Streams, SuitHeadAndHttp10) {
  route("GET", "/s", [](Request&, Response& response) { response.stream().write("data"); });
  EXPECT_EQ(ask(request_for("/s", "", "HEAD")).status, 200);
  EXPECT_EQ(client().output, "");
  EXPECT_EQ(ask("GET /s HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")["Connection"], "close");
  EXPECT_EQ(client().output, "data");
}

}  // namespace
}  // namespace tickheap::testing
