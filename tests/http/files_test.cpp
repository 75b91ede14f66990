#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "http/http_date.hpp"
#include "http/negotiation.hpp"
#include "http/path_table.hpp"
#include "http/running_server.hpp"
#include "support/flaky_system_calls.hpp"
#include "support/temporary_folder.hpp"

namespace tickheap::testing {
namespace {

namespace fs = std::filesystem;

class Files : public ServerTest {
 protected:
  Files() {
    write("../secret", "secret");
    write("../root-too/secret", "secret");
    write("a.txt", "0123456789");
  }

  void write(const std::string& name, const std::string& bytes) {
    const fs::path path = (root / name).lexically_normal();
    fs::create_directories(path.parent_path());
    std::ofstream(path) << bytes;
  }

  Client& client() {
    if (!client_) {
      server().serve_files(prefix, root, file_options);
      client_ = connect();
    }
    return *client_;
  }

  ParsedReply get(std::string_view target, const std::string& field = "") {
    return client().get(target, field.empty() ? "" : field + "\r\n");
  }

  TemporaryFolder folder;
  fs::path outside = folder.path();
  fs::path root = outside / "root";
  std::string prefix = "/";
  http::FileOptions file_options;

 private:
  std::optional<Client> client_;
};

TEST_F(Files, HaveMediaTypesInAnyCaseAndNamesInAnyScript) {
  write("Привет мир #1?%+.JpEg", "image");
  write("d.html/none", "");
  const ParsedReply image = get("/Привет%20%D0%BC%D0%B8%D1%80%20%231%3F%25+.JpEg?v=2");
  EXPECT_EQ(image.body, "image");
  EXPECT_EQ(image["Content-Type"], "image/jpeg");
  EXPECT_EQ(get("/d.html/none")["Content-Type"], "application/octet-stream");
  EXPECT_EQ(get("/d.html/none")["Content-Length"], "0");
}

TEST_F(Files, InAFolderAreReachedThroughARedirectThatStaysOnThisHost) {
  write("my docs/index.html", "index");
  EXPECT_EQ(get("/my%20docs/").body, "index");
  EXPECT_EQ(get("/my%20docs?x=1")["Location"], "/my%20docs/?x=1");
  EXPECT_EQ(get("//my%20docs//index.html")["Location"], "/my%20docs/index.html");
  EXPECT_EQ(get("/my%20docs%2findex.html").status, 404);
  EXPECT_EQ(get("/").status, 404);
  EXPECT_EQ(get("/a.txt/").status, 404);
}

TEST_F(Files, CanBeServedUnderAPrefix) {
  prefix = "/static/";
  EXPECT_EQ(get("/static/a.txt").status, 200);
  EXPECT_EQ(get("/static")["Location"], "/static/");
  EXPECT_EQ(get("/a.txt").status, 404);
}

TEST_F(Files, OutsideTheRootHiddenOrIrregularAreNeverServed) {
  write(".env", "secret");
  write("sub/.git/config", "secret");
  write(".well-known/.hidden", "secret");
  fs::create_symlink("../secret", root / "up");
  fs::create_symlink(outside / "root-too", root / "sibling");
  fs::create_symlink(".env", root / "alias");
  fs::create_symlink("loop", root / "loop");
  fs::create_symlink("/dev/null", root / "device");
  ::mkfifo((root / "pipe").c_str(), 0600);
  for (const char* target :
       {"/../secret", "/%2e%2e/secret", "/sub/..%2F..%2Fsecret", "/.env", "/%2Eenv",
        "/sub/.git/config", "/.well-known/.hidden", "/.well-known/../.env", "/up", "/sibling",
        "/sibling/secret", "/alias", "/loop", "/device", "/pipe"}) {
    EXPECT_EQ(get(target).status, 404) << target;
  }
  EXPECT_EQ(get("/" + std::string(5000, 'n')).status, 404);
}

TEST_F(Files, BehindLinksThatStayInsideAreServed) {
  write(".well-known/token", "token");
  fs::create_symlink(root / "a.txt", root / "absolute");
  fs::create_symlink("../root/a.txt", root / "round");
  fs::create_directory_symlink(".", root / "self");
  for (const char* target : {"/absolute", "/round", "/self/self/a.txt", "/.well-known/token"}) {
    EXPECT_EQ(get(target).status, 200) << target;
  }
}

TEST_F(Files, AreSeenAtOnceWhenEditedReplacedOrDeleted) {
  for (const std::size_t size : {std::size_t{10}, std::size_t{100'000}}) {
    std::string etag;
    for (char letter = 'a'; letter <= 'z'; ++letter) {
      const bool replace = letter % 2 == 0;
      write(replace ? "new" : "a.txt", std::string(size, letter));
      if (replace) fs::rename(root / "new", root / "a.txt");
      if (letter % 8 < 2 || size > 10) std::this_thread::sleep_for(letter % 8 < 2 ? 30ms : 11ms);
      const ParsedReply reply = get("/a.txt");
      ASSERT_EQ(reply.body, std::string(size, letter));
      ASSERT_NE(std::exchange(etag, reply["ETag"]), reply["ETag"]);
    }
  }
  fs::remove(root / "a.txt");
  EXPECT_EQ(get("/a.txt").status, 404);
  fs::remove_all(root);
  write("a.txt", "again");
  EXPECT_EQ(get("/a.txt").body, "again");
}

TEST_F(Files, AnswerConditionalRequests) {
  const ParsedReply first = get("/a.txt");
  const std::string etag = first["ETag"];
  const std::string past = "Sun, 06 Nov 1994 08:49:37 GMT";
  EXPECT_EQ(get("/a.txt", "If-None-Match: \"x\", W/" + etag)["ETag"], etag);
  for (const auto& [field, status] : std::vector<std::pair<std::string, int>>{
           {"If-None-Match: \"x\", W/" + etag, 304},
           {"if-none-match: *", 304},
           {"If-Modified-Since: " + first["Last-Modified"], 304},
           {"If-Modified-Since: " + past, 200},
           {"If-Modified-Since: soon", 200},
           {"If-None-Match: \"x\"\r\nIf-Modified-Since: " + first["Last-Modified"], 200},
           {"If-Match: " + etag, 200},
           {"If-Match: W/" + etag, 412},
           {"If-Unmodified-Since: " + past, 412},
           {"Range: bytes=1-\r\nIf-Range: " + etag, 206},
           {"Range: bytes=1-\r\nIf-Range: " + first["Last-Modified"], 206},
           {"Range: bytes=1-\r\nIf-Range: \"old\"", 200},
           {"Range: bytes=1-\r\nIf-Range: W/" + etag, 200}}) {
    EXPECT_EQ(get("/a.txt", field).status, status) << field;
  }
}

TEST_F(Files, AnswerRangesEvenPast4GiB) {
  const ParsedReply part = get("/a.txt", "Range: bytes=2-4");
  EXPECT_EQ(part.body, "234");
  EXPECT_EQ(part["Content-Range"], "bytes 2-4/10");
  EXPECT_EQ(get("/a.txt", "Range: bytes=10-")["Content-Range"], "bytes */10");
  std::ofstream(root / "huge").seekp(5'000'000'000) << "end";
  const ParsedReply tail = get("/huge", "Range: bytes=-3");
  EXPECT_EQ(tail.body, "end");
  EXPECT_EQ(tail["Content-Range"], "bytes 5000000000-5000000002/5000000003");
  client().send(request_for("/huge", "", "HEAD"));
  EXPECT_EQ(client().read_reply(false)["Content-Length"], "5000000003");
}

TEST_F(Files, ComePrecompressedUnlessTheCopyIsStale) {
  write("a.txt.gz", "gzip");
  write("a.txt.br", "brotli");
  const ParsedReply best = get("/a.txt", "Accept-Encoding: gzip, deflate, BR");
  EXPECT_EQ(best.body + best["Content-Encoding"] + best["Vary"], "brotlibrAccept-Encoding");
  EXPECT_EQ(best["Content-Type"], "text/plain; charset=utf-8");
  EXPECT_NE(best["ETag"], get("/a.txt")["ETag"]);
  EXPECT_EQ(get("/a.txt", "Accept-Encoding: br;q=0.5, *").body, "gzip");
  EXPECT_EQ(get("/a.txt", "Accept-Encoding: br; q=0, identity").body, "0123456789");
  std::this_thread::sleep_for(20ms);
  write("a.txt", "edited");
  EXPECT_EQ(get("/a.txt", "Accept-Encoding: gzip, br").body, "edited");
}

TEST_F(Files, AreListedOnlyOnRequestAndTheirNamesStayText) {
  file_options.list_folders = true;
  write("<b>&\"/javascript:x", "");
  write("<b>&\"/.hidden", "");
  fs::create_symlink(outside / "secret", root / "<b>&\"/leak");
  const std::string page = get("/%3Cb%3E&%22/").body;
  EXPECT_NE(page.find("<h1>/&lt;b&gt;&amp;&quot;/</h1>"), std::string::npos);
  EXPECT_NE(page.find("href=\"javascript%3Ax\""), std::string::npos);
  for (const char* absent : {"<b>", "hidden", "leak"})
    EXPECT_EQ(page.find(absent), std::string::npos) << absent;
  EXPECT_EQ(get("/absent/").status, 404);
}

TEST_F(Files, ThatAreTruncatedDuringADownloadCloseThatConnection) {
  write("big", "");
  fs::resize_file(root / "big", 200 << 20);
  client().send(request_for("/big"));
  client().read_some();
  fs::resize_file(root / "big", 1000);
  EXPECT_LT(client().read_to_end().size(), 100U << 20);
  EXPECT_TRUE(has_closed(closed::file_error));
}

TEST_F(Files, ReadSteadilyCompleteAndTheIdleTimeoutStartsOnlyThen) {
  options.timeouts.write = options.timeouts.idle = 400ms;
  write("video", std::string(120'000, 'v'));
  client();
  Client slow = connect(4096);
  slow.send(request_for("/video"));
  for (std::string received; !take_reply(received); std::this_thread::sleep_for(10ms)) {
    const std::string more = slow.read_some(1000);  // 100 KB a second
    ASSERT_NE(more, "");
    received += more;
  }
  EXPECT_EQ(slow.get("/a.txt").status, 200);
}

TEST_F(Files, ArriveWholeThroughShortWritesAndInterruptedCalls) {
  std::string bytes;
  while (bytes.size() < 200'000) bytes += std::to_string(bytes.size());
  write("large", bytes);
  const FlakySystemCalls flaky;
  client().send(request_for("/large") + request_for("/a.txt") +
                request_for("/large", "Range: bytes=7-\r\n"));
  EXPECT_TRUE(client().read_reply().body == bytes);
  EXPECT_EQ(client().read_reply().body, "0123456789");
  EXPECT_TRUE(client().read_reply().body == bytes.substr(7));
  for (int n = 0; n < 20; ++n) EXPECT_EQ(connect().get("/a.txt").body, "0123456789");
  EXPECT_GT(FlakySystemCalls::faults(), 100);
}

TEST(CachedFiles, InUseAreStillJudgedAgainEveryFiveSeconds) {
  const TemporaryFolder folder;
  fs::create_directory(folder.path() / "docs");
  std::ofstream(folder.path() / "docs/a") << "a";
  std::this_thread::sleep_for(50ms);  // until its times are trusted to show a change
  TimerQueue timers;
  http::detail::FileCache cache(std::make_shared<http::detail::FileRoot>(folder.path()), "", timers,
                                1, [] {});
  ASSERT_TRUE(cache.find("/docs/a", never).file);

  fs::rename(folder.path() / "docs", folder.path() / ".private");
  fs::create_directory_symlink(".private", folder.path() / "docs");
  cache.find("/docs/a", never);
  timers.tick(steady_now() + 5s);
  EXPECT_FALSE(cache.find("/docs/a", never).file);
}

TEST(CachedFiles, AreFreedOverSeveralTurnsWhenThereAreMany) {
  const TemporaryFolder folder;
  std::ofstream(folder.path() / "a") << "a";
  for (const bool at_size_limit : {false, true}) {
    TimerQueue timers;
    const std::size_t loops = at_size_limit ? 256 : 1;  // each has room for a thousand names
    http::detail::FileCache cache(std::make_shared<http::detail::FileRoot>(folder.path()), "",
                                  timers, loops, [] {});
    const std::weak_ptr oldest = cache.find("/a", never).file;
    for (int n = 0; n < 1500; ++n) cache.find("/" + std::to_string(n), never);
    if (!at_size_limit) timers.tick(steady_now() + 5s);
    EXPECT_FALSE(oldest.expired());
    while (timers.tick() > 0) {
    }
    EXPECT_TRUE(oldest.expired());
  }
}

TEST(PathTable, AgreesWithAMap) {
  http::detail::PathTable<unsigned> table;
  std::map<std::string, unsigned> model;
  std::mt19937 random(1);
  for (unsigned step = 1; step <= 20'000; ++step) {
    const std::string path = "/" + std::to_string(random() % 2'000);
    const auto [value, is_new] = table.find_or_add(path);
    ASSERT_EQ(is_new, !model.contains(path));
    ASSERT_EQ(std::exchange(value, step), std::exchange(model[path], step));
    if (step % 5'000 != 0) continue;
    EXPECT_EQ(table.take_all().size(), model.size());
    model.clear();
  }
}

TEST(Ranges, AreReadAsTheRfcSays) {
  using http::detail::ByteRange;
  const ByteRange whole{200, 0, 10};
  for (const auto& [field, range] : std::vector<std::pair<std::string, ByteRange>>{
           {"bytes=0-0", {206, 0, 1}},
           {"Bytes=5-", {206, 5, 5}},
           {"bytes=5-99999999999999999999999", {206, 5, 5}},
           {"bytes=-3", {206, 7, 3}},
           {"bytes=-30", {206, 0, 10}},
           {"bytes=-0", {416, 0, 0}},
           {"bytes=10-", {416, 0, 0}},
           {"bytes=5-4", whole},
           {"bytes=0-1,3-4", whole},
           {"bytes=", whole},
           {"bytes=-", whole},
           {"bytes=5", whole},
           {"items=0-1", whole}}) {
    EXPECT_EQ(http::detail::parse_range(field, 10), range) << field;
  }
}

TEST(Dates, AreReadInAllThreeForms) {
  for (const char* text : {"Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT",
                           "Sun Nov  6 08:49:37 1994"}) {
    EXPECT_EQ(http::detail::parse_http_date(text), 784'111'777) << text;
  }
  EXPECT_EQ(http::detail::format_http_date(784'111'777), "Sun, 06 Nov 1994 08:49:37 GMT");
  EXPECT_EQ(http::detail::parse_http_date("Sun, 06 Nov 1994 08:49:37 GMT; length=3"), std::nullopt);
}

}  // namespace
}  // namespace tickheap::testing
