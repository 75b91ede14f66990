// Each stated limit at its default: just under, just over and at ten times. Memory is capped here,
// and time by CTest.

#include <filesystem>
#include <fstream>
#include <latch>

#include "http/fixture.hpp"
#include "support/allocation.hpp"
#include "support/temporary_folder.hpp"

namespace tickheap::testing {
namespace {

constexpr std::size_t one_read = std::size_t{64} << 10;

/// A string that has doubled, the copy that it grew from, and small change.
constexpr std::size_t room_for(std::size_t limit) { return 3 * limit + 8 * one_read; }

class Limits : public CoreTest {
 protected:
  Limits() {
    route("POST", "/drop", [](Request&, Response& response) { response.status(200); });
  }

  /// The status, and how much of the request had been offered by then.
  std::pair<int, std::size_t> offer(std::string_view request, std::size_t limit) {
    const CapMemory cap(room_for(limit));
    FakeConnection sender(server);
    std::size_t offered = 0;
    for (; offered < request.size() && !sender.ended; offered += read_size) {
      sender.arrive(request.substr(offered, read_size));
    }
    return {sender.reply().status, offered};
  }

  template <class Make>
  void check(Make make, std::size_t limit, int refusal) {
    read_size = std::min(limit, one_read);
    EXPECT_EQ(offer(make(limit - 1), limit).first, 200);
    EXPECT_EQ(offer(make(limit), limit).first, 200);
    EXPECT_EQ(offer(make(limit + 1), limit).first, refusal);
    const std::string huge = make(10 * limit);
    const auto [status, offered] = offer(huge, limit);
    EXPECT_EQ(status, refusal);
    EXPECT_LE(offered, huge.size() / 4);
  }

  static std::string field_of_size(std::size_t size) {
    return "A: " + std::string(size - 5, 'a') + "\r\n";
  }

  static std::string fields(std::size_t count) {
    std::string lines;
    while (count-- > 0) lines += "A: b\r\n";
    return lines;
  }

  const http::Limits& limits = server.options.limits;
  std::size_t read_size = 0;
};

TEST_F(Limits, OfTheTarget) {
  check([](std::size_t size) { return request_for("/?" + std::string(size - 2, 'q')); },
        limits.max_target, 414);
}

TEST_F(Limits, OfTheHead) {
  check(
      [](std::size_t size) {
        return request_for("/", field_of_size(size - request_for("/").size()));
      },
      limits.max_head, 431);
  check([](std::size_t count) { return request_for("/", fields(count - 1)); }, limits.max_fields,
        431);
}

TEST_F(Limits, OfTheTrailers) {
  check([](std::size_t size) { return chunked("0\r\n" + field_of_size(size - 2) + "\r\n"); },
        limits.max_head, 431);
  check([](std::size_t count) { return chunked("0\r\n" + fields(count) + "\r\n"); },
        limits.max_fields, 431);
}

TEST_F(Limits, OfTheBody) {
  check([](std::size_t size) { return post("/drop", size) + std::string(size, 'b'); },
        limits.max_body, 413);
}

TEST_F(Limits, OfAChunkedBody) {
  const auto in_chunks = [](std::size_t size) {
    std::string all;
    for (; size >= 0x1000; size -= 0x1000) all += "1000\r\n" + std::string(0x1000, 'b') + "\r\n";
    while (size-- > 0) all += "1\r\nb\r\n";
    return chunked(all + "0\r\n\r\n", "/drop");
  };
  check(in_chunks, limits.max_body, 413);
}

TEST_F(Limits, OfAChunksSizeLine) {
  check([](std::size_t size) { return chunked("0;" + std::string(size - 4, 'e') + "\r\n\r\n"); },
        1024, 400);
}

TEST_F(Limits, OfAStreamThatIsNotRead) {
  http::Stream out;
  route("GET", "/s", [&](Request&, Response& response) { out = response.stream(); });
  const std::string piece(one_read, 'x');
  const auto survives = [&](std::size_t pieces) {
    FakeConnection reader(server);
    reader.arrive(request_for("/s"));
    out.write(piece);  // fills the connection's own buffer
    reader.settle();
    const CapMemory cap(room_for(limits.max_buffered));
    while (pieces-- > 0) out.write(piece);
    out.write("x");  // the write that finds the client too far behind
    reader.settle();
    EXPECT_EQ(out.is_open(), !reader.ended);
    return reader.ended != closed::overflow;
  };
  const std::size_t most = limits.max_buffered / one_read;
  EXPECT_TRUE(survives(most));
  EXPECT_FALSE(survives(most + 1));
  EXPECT_FALSE(survives(10 * most));
}

TEST_F(Limits, OfTheWorkerPool) {
  const http::ServerOptions& options = server.options;
  const std::size_t most = options.pool_threads + options.pool_queue;
  std::latch all_busy(options.pool_threads);
  std::latch released(1);
  std::atomic<std::size_t> started = 0;
  http::detail::WorkerPool pool(options.pool_threads, options.pool_queue);
  const auto job = [&] {
    if (++started <= options.pool_threads) all_busy.count_down();
    released.wait();
  };
  std::size_t taken = 0;
  const CapMemory cap(room_for(most * sizeof(Callback)));
  for (std::size_t offered = 1; offered <= 10 * most; ++offered) {
    if (pool.submit(job)) taken = offered;
  }
  all_busy.wait();
  EXPECT_EQ(taken, most);
  EXPECT_EQ(started, options.pool_threads);
  released.count_down();
}

TEST_F(Limits, OfTheFileCache) {
  using http::detail::FileCache;
  constexpr std::size_t largest = std::size_t{32} << 10;
  constexpr std::size_t loops = 128;
  constexpr std::size_t share = (std::size_t{128} << 20) / loops;
  const TemporaryFolder folder;
  for (std::size_t n = 0; n < 10 * share / largest; ++n) {
    std::ofstream(folder.path() / std::to_string(n)) << std::string(largest, 'x');
  }
  std::ofstream(folder.path() / "larger") << std::string(largest + 1, 'x');
  FileCache cache(std::make_shared<http::detail::FileRoot>(folder.path()), "", server.loop.timers(),
                  loops, [] {});
  const auto file = [&](const std::string& name) { return cache.find("/" + name, never).file; };

  EXPECT_EQ(file("larger")->bytes.size(), 0U);
  const CapMemory cap(share + 2 * largest);
  for (std::size_t n = 0; n < 10 * share / largest; ++n) {
    ASSERT_EQ(file(std::to_string(n))->bytes.size(), largest);
  }
  for (std::size_t n = 0; n < 10 * share / 4'000; ++n) {
    ASSERT_FALSE(file("absent/" + std::string(4'000, 'a') + std::to_string(n)));
  }
}

}  // namespace
}  // namespace tickheap::testing
