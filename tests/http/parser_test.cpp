#include "http/fixture.hpp"

namespace tickheap::testing {
namespace {

using namespace std::string_literals;

class Parsing : public CoreTest {
 protected:
  Parsing() {
    route("POST", "/show/*", [](Request& request, Response& response) {
      std::string text =
          std::string(request.host()) + "|" + std::string(request.path()) + "|" + request.body();
      for (const auto& [name, value] : request.headers())
        text.append("|").append(name).append("=").append(value);
      response.text(text.append("|").append(request.trailer("x-sum").value_or("")));
    });
  }

  /// Feeds a request whole and a byte at a time, which must agree. A refusal must also close.
  ParsedReply verdict(const std::string& request) {
    SCOPED_TRACE(request.substr(0, 200));
    FakeConnection whole(server);
    FakeConnection bytewise(server);
    whole.arrive(request);
    bytewise.arrive_bytewise(request);
    ParsedReply reply = whole.reply();
    const ParsedReply other = bytewise.reply();
    EXPECT_EQ(std::pair(reply.status, reply.body), std::pair(other.status, other.body));
    EXPECT_EQ(whole.ended, bytewise.ended);
    EXPECT_EQ(whole.ended.has_value(), reply["Connection"] == "close");
    if (reply.status >= 400 && reply.status != 404 && reply.status != 405) {
      EXPECT_TRUE(whole.ended);
    }
    return reply;
  }
};

TEST_F(Parsing, ReadsFieldsChunksAndTrailers) {
  EXPECT_EQ(verdict("\r\nPOST /show/a%20b?q HTTP/1.1\r\nhost: \t h:80 \r\nEmpty:\r\nBlank:  "
                    "\r\nTransfer-Encoding: Chunked\r\n\r\n"
                    "2;x=1;y=\"a;b\"\r\nab\r\n00A\r\n0123\r\n6789\r\n0\r\nX-Sum: 7\r\n\r\n")
                .body,
            "h:80|/show/a b|ab0123\r\n6789|host=h:80|Empty=|Blank=|Transfer-Encoding=Chunked|7");
}

TEST_F(Parsing, AcceptsAbsoluteTargetsAndOtherScripts) {
  EXPECT_EQ(verdict("POST HTTP://[::1]:8/show/é HTTP/1.1\r\nHost: other\r\n\r\n").body,
            "[::1]:8|/show/é||Host=other|");
  EXPECT_EQ(verdict(request_for("http://example.test?q")).body, "hello");
}

TEST_F(Parsing, JudgesEveryByteInEachPartOfATarget) {
  for (const std::string start : {"/show/a", "/show/?a", "/show/#a", "http://h/show/a"}) {
    for (int byte = 0; byte < 256; ++byte) {
      const bool is_bad = byte <= ' ' || byte == 0x7f || (byte == '%' && start.ends_with("/a"));
      EXPECT_EQ(verdict(post(start + static_cast<char>(byte) + "z", 0)).status, is_bad ? 400 : 200)
          << start << byte;
    }
  }
}

TEST_F(Parsing, EndsThePathAtAQueryOrAFragment) {
  for (const auto& [target, path] :
       {std::pair("/show/a%2Fb%3F/?c/%", "/show/a/b?/"), std::pair("/show/a#b?c/%", "/show/a"),
        std::pair("http://h/show//?/", "/show//")}) {
    EXPECT_TRUE(verdict(post(target, 0)).body.contains("|"s + path + "||")) << target;
  }
  EXPECT_EQ(verdict(request_for("http://example.test#/a")).body, "hello");
}

TEST_F(Parsing, IgnoresAnOfferToUpgrade) {
  EXPECT_EQ(verdict(post("/", 2, "Connection: Upgrade\r\nUpgrade: h2c\r\n") + "ok").body, "ok");
}

TEST_F(Parsing, KeepsConnectionsAliveAsEachVersionSays) {
  EXPECT_EQ(verdict(request_for("/"))["Connection"], "keep-alive");
  EXPECT_EQ(verdict(request_for("/", "Connection: foo, CLOSE\r\n"))["Connection"], "close");
  EXPECT_EQ(verdict("GET / HTTP/1.0\r\n\r\n")["Connection"], "close");
  EXPECT_EQ(verdict("GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n")["Connection"],
            "keep-alive");
}

TEST_F(Parsing, AllowsTabsAfterValuesAndLetsCloseWin) {
  const ParsedReply reply =
      verdict(request_for("/", "Content-Length: 2\t\r\nConnection: close\t\r\n", "POST") + "ok");
  EXPECT_EQ(reply.body + reply["Connection"], "okclose");
  EXPECT_EQ(verdict("GET / HTTP/1.0\r\nConnection: keep-alive, close\r\n\r\n")["Connection"],
            "close");
}

TEST_F(Parsing, RefusesAmbiguousFraming) {
  for (const char* fields : {"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n",
                             "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n",
                             "Content-Length: 1\r\nContent-Length: 1\r\n",
                             "Content-Length: 1, 1\r\n",
                             "Content-Length: +1\r\n",
                             "Content-Length: -1\r\n",
                             "Content-Length: 0x1\r\n",
                             "Content-Length:\r\n",
                             "Content-Length: 1 1\r\n",
                             "Content-Length: 99999999999999999999\r\n",
                             "Content-Length : 1\r\n",
                             "Transfer-Encoding: gzip\r\n",
                             "Transfer-Encoding:\r\n",
                             "Transfer-Encoding: chunked, gzip\r\n",
                             "Transfer-Encoding: xchunked\r\n",
                             "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n",
                             "Host: two\r\n",
                             "A: b\r\n c\r\n",
                             "A: b\rC: d\r\n",
                             "A: b\nC: d\r\n",
                             ": b\r\n",
                             "A b: c\r\n",
                             "No-Colon\r\n",
                             "A: \x01\r\n",
                             "A: \x7f\r\n"}) {
    EXPECT_EQ(verdict(request_for("/", fields, "POST") + "0\r\n\r\n").status, 400) << fields;
  }
  EXPECT_EQ(verdict("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n").status, 400);
  EXPECT_EQ(verdict(request_for("/", "A: a\0b\r\n"s)).status, 400);
}

TEST_F(Parsing, RefusesBadChunks) {
  for (const char* body : {"x\r\n", "\r\n", "-1\r\n", "1 \r\na\r\n", "1\na\r\n", "1\r\nab\r\n",
                           "1\r\na\n\n", "1;a\nb\r\na\r\n", "1;\r\na\r\n", "1;a=\"b\r\na\r\n",
                           "1;a\x01\r\na\r\n", "11111111111111111\r\n", "0\r\n A: b\r\n",
                           "0\r\nContent-Length: 1\r\n", "0\r\nTransfer-Encoding: chunked\r\n"}) {
    EXPECT_EQ(verdict(chunked(body) + "\r\n0\r\n\r\n").status, 400) << body;
  }
  EXPECT_EQ(verdict(chunked("1;" + std::string(2000, 'a'))).status, 400);
}

TEST_F(Parsing, RefusesBadRequestLinesAndHosts) {
  for (const char* line :
       {"GET /", "GET  / HTTP/1.1", "GET /a b HTTP/1.1", "get / HTTP/1.1", "GET / http/1.1",
        "GET / RTSP/1.0", "GET a HTTP/1.1", "GET * HTTP/1.1", "GET /%zz HTTP/1.1",
        "GET /%0 HTTP/1.1", "GET /%00 HTTP/1.1", "GET /\t HTTP/1.1", "GET ftp://h/ HTTP/1.1",
        "GET http://u@h/ HTTP/1.1", "\x16\x03\x01", "what is this"}) {
    EXPECT_EQ(verdict(line + "\r\nHost: h\r\n\r\n"s).status, 400) << line;
  }
  for (const char* host :
       {"", "Host: a b\r\n", "Host: a/b\r\n", "Host: a:b\r\n", "Host: <x>\r\n", "Host: []\r\n",
        "Host: [::1\r\n", "Host: [::1]80\r\n", "Host: a:1:2\r\n"}) {
    EXPECT_EQ(verdict("GET / HTTP/1.1\r\n"s + host + "\r\n").status, 400) << host;
  }
}

TEST_F(Parsing, SaysWhyABareLineFeedIsRefused) {
  EXPECT_NE(verdict("GET / HTTP/1.1\n").body.find("CR LF"), std::string::npos);
}

TEST_F(Parsing, NamesWhatItDoesNotSupport) {
  EXPECT_EQ(verdict("GET / HTTP/2.0\r\n").status, 505);
  EXPECT_EQ(ask(request_for("/", "", "BREW")).status, 501);
  route("BREW", "/", [](Request&, Response& response) { response.status(418); });
  EXPECT_EQ(ask(request_for("/", "", "BREW")).status, 418);
  EXPECT_EQ(verdict("CONNECT h:1 HTTP/1.1\r\n").status, 501);
  EXPECT_EQ(verdict(request_for("/", "Transfer-Encoding: gzip, chunked\r\n", "POST")).status, 501);
  EXPECT_EQ(verdict(request_for("/", "Expect: miracles\r\n")).status, 417);
}

TEST_F(Parsing, RefusesAlikeWhereverAnOversizedRequestIsSplit) {
  server.options.limits = {.max_target = 50, .max_head = 200, .max_fields = 2, .max_body = 3};
  EXPECT_EQ(verdict(request_for("/" + std::string(50, 'a'))).status, 414);
  EXPECT_EQ(verdict(request_for("/" + std::string(500, 'a'))).status, 414);
  EXPECT_EQ(verdict(request_for("/", "A: " + std::string(200, 'a') + "\r\n")).status, 431);
  EXPECT_EQ(verdict(request_for("/", "A: b\r\nC: d\r\n")).status, 431);
  EXPECT_EQ(verdict(post("/", 4) + "abcd").status, 413);
  EXPECT_EQ(verdict(chunked("2\r\nab\r\n2\r\ncd\r\n0\r\n\r\n")).status, 413);
}

}  // namespace
}  // namespace tickheap::testing
