#include <sys/mman.h>

#include <atomic>
#include <list>
#include <thread>

#include <gtest/gtest.h>
#include <tickheap/loop/tcp_server.hpp>

#include "support/client.hpp"

namespace tickheap::testing {
namespace {

/// A server that echoes lines, and acts on a few.
class Tcp : public ::testing::Test {
 protected:
  class Peer : public TcpConnection {
   public:
    Peer(Accepted& accepted, Tcp& test) : TcpConnection(accepted), test_(test) {}

   private:
    void on_open() override {
      if (test_.one_client_only) test_.server->stop_accepting();
    }

    std::size_t on_data(std::string_view bytes) override {
      const std::string_view lines = bytes.substr(0, bytes.rfind('\n') + 1);
      if (lines.starts_with("pause\n")) {
        pause_reading();
        resume_reading();
        return 6;
      }
      if (lines == "long range\n")
        write({std::make_shared<Content>(Content{{}, std::string(50'000, 'r')}), 10'000, 50'000});
      if (lines == "throw\n") throw std::runtime_error("asked to");
      if (lines == "file\n") write(test_.big_file);
      if (lines == "part\n") write({test_.big_file.content, 0, 200'000});
      if (lines == "part, and a deadline\n") {
        write({test_.big_file.content, 0, 200'000});
        set_timeout(30s, Restart::none);
      }
      if (lines == "past the end\n") write({test_.big_file.content, test_.big_file.length - 3, 9});
      write(lines);
      if (lines.starts_with("bye")) finish();
      set_evictable(lines == "evictable\n");
      return lines.size();
    }

    void on_drain() override { std::this_thread::sleep_for(test_.cost_of_drain); }

    void on_close(CloseReason reason) override {
      const std::scoped_lock lock(test_.mutex);
      test_.reasons += std::string(reason.name()) + " ";
    }

    Tcp& test_;
  };

  Tcp() {
    const auto content =
        std::make_shared<Content>(Content{UniqueFd(::memfd_create("big", MFD_CLOEXEC)), {}});
    big_file = {content, 0, 64 << 20};
    EXPECT_EQ(::ftruncate(content->file.get(), 64 << 20), 0);
  }

  ~Tcp() override { loop.stop(); }

  Endpoint listen(const char* address = "127.0.0.1:0") {
    server.emplace(
        loop, [this](Accepted& accepted) { return std::make_unique<Peer>(accepted, *this); },
        options);
    return server->listen(address);
  }

  Endpoint start(const char* address = "127.0.0.1:0") {
    const Endpoint endpoint = listen(address);
    thread = std::jthread([this] { loop.run(); });
    return endpoint;
  }

  std::string closes() {
    std::string seen;
    eventually([&] {
      const std::scoped_lock lock(mutex);
      return !(seen = std::exchange(reasons, {})).empty();
    });
    return seen;
  }

  TcpOptions options;
  bool one_client_only = false;
  Duration cost_of_drain{};
  ContentRange big_file;
  std::mutex mutex;
  std::string reasons;
  EventLoop loop;
  std::optional<TcpServer> server;
  std::jthread thread;
};

TEST_F(Tcp, KeepsUnusedInputAndEchoesOverIpv6) {
  Client client(start("[::1]:0"));
  client.send("one\ntw");
  EXPECT_EQ(client.read_until("\n"), "one\n");
  client.send("o\n");
  client.half_close();
  EXPECT_EQ(client.read_to_end(), "two\n");
  EXPECT_EQ(closes(), "peer_closed ");
}

TEST_F(Tcp, OffersKeptInputAgainAfterEvenTheShortestPause) {
  Client client(start());
  client.send("pause\nrest\n");
  EXPECT_EQ(client.read_until("\n"), "rest\n");
}

TEST_F(Tcp, SendsOnlyWhatARangeReallyHas) {
  Client client(start());
  client.send("long range\n");
  EXPECT_EQ(client.read_until("\n"), std::string(40'000, 'r') + "long range\n");
}

TEST_F(Tcp, FailsWhenAFileEndsWithinASmallRange) {
  Client client(start());
  client.send("past the end\n");
  EXPECT_EQ(client.read_to_end().find("past"), std::string::npos);
  EXPECT_EQ(closes(), "file_error ");
}

TEST_F(Tcp, MayStopAcceptingFromANewConnection) {
  one_client_only = true;
  const Endpoint endpoint = start();
  Client first(endpoint);
  first.send("hello\n");
  EXPECT_EQ(first.read_until("\n"), "hello\n");
  EXPECT_THROW(Client{endpoint}, std::system_error);
}

TEST_F(Tcp, ClosesAQuietConnectionOnTimeAndKeepsAnActiveOne) {
  options.idle_timeout = 300ms;
  Client client(start());
  TimePoint last_activity;
  for (int n = 0; n < 8; ++n) {
    ASSERT_FALSE(client.has_input_within(60ms));
    last_activity = steady_now();
    client.send("x");
  }
  EXPECT_EQ(client.read_to_end(), "");
  EXPECT_GE(steady_now() - last_activity, 300ms);
  EXPECT_EQ(closes(), "idle_timeout ");
}

TEST_F(Tcp, StopsReadingFromAPeerThatDoesNotRead) {
  const std::string flood(64 << 20, '\n');
  Client client(start());
  const std::size_t sent = client.offer(flood);
  EXPECT_LT(sent, flood.size() / 2);
  client.half_close();
  EXPECT_EQ(client.read_to_end().size(), sent);
}

TEST_F(Tcp, ServesSmallRepliesAndTimersBeforeLargeSendsThatCanWait) {
  const Endpoint endpoint = listen();
  Client large(endpoint);
  Client small(endpoint);
  Client hurried(endpoint);
  while (server->size() < 3) loop.run_once();
  large.send("file\n");
  hurried.send("part, and a deadline\n");
  small.send("hello\n");
  loop.timers().add(0, 0s, [&] {
    EXPECT_EQ(small.read_until("\n"), "hello\n");
    EXPECT_TRUE(hurried.has_input_within(10s));
    EXPECT_FALSE(large.has_input_within(10ms));
  });
  std::this_thread::sleep_for(50ms);
  loop.run_once();
  EXPECT_FALSE(loop.timers().contains(0));
  EXPECT_TRUE(large.has_input_within(10s));
}

TEST_F(Tcp, SendsWithoutFurtherWaitOnceItIsGivenAFixedTimeout) {
  cost_of_drain = 20ms;
  const Endpoint endpoint = listen();
  std::list<Client> clients;
  while (clients.size() < 20) clients.emplace_back(endpoint).send("part\n");
  while (!clients.front().has_input_within(0ms)) loop.run_once();
  Client& last = clients.back();
  ASSERT_FALSE(last.has_input_within(0ms));
  server->for_each([](TcpConnection& connection) { connection.set_timeout(30s, Restart::none); });
  loop.run_once();
  EXPECT_TRUE(last.has_input_within(2s));
}

TEST_F(Tcp, DoesNotChargeAReaderForWaitingBehindOtherLargeSends) {
  options.write_timeout = 400ms;
  cost_of_drain = 50ms;
  const Endpoint endpoint = start();
  std::list<Client> clients;
  while (clients.size() < 20) clients.emplace_back(endpoint).send("part\n");
  for (Client& client : clients) EXPECT_EQ(client.read_until("part\n").size(), 200'005U);
}

TEST_F(Tcp, ClosesConnectionsThatAreWaitingToSend) {
  cost_of_drain = 20ms;
  const Endpoint endpoint = listen();
  std::list<Client> clients;
  while (clients.size() < 50) clients.emplace_back(endpoint).send("part\n");
  while (!clients.front().has_input_within(0ms)) loop.run_once();
  ASSERT_FALSE(clients.back().has_input_within(0ms));
  server.reset();
  EXPECT_EQ(clients.back().read_to_end(), "");
  loop.post([] {});
  loop.run_once();  // nothing of the server is left in the loop
}

TEST_F(Tcp, LooksAtDeliveryInTimeAndOnAGridThatConnectionsShare) {
  options.write_timeout = 16s;
  Client client(listen());
  client.send("hello\n");
  while (!client.has_input_within(0ms)) loop.run_once();
  const TimePoint look = loop.timers().next_deadline().value_or(never);
  EXPECT_LE(look, steady_now() + 1s);
  EXPECT_EQ(look.time_since_epoch().count() % (1 << 21), 0);
}

TEST_F(Tcp, AbortsAReaderThatStopsEvenIfTheKernelHoldsAllTheOutput) {
  options.write_timeout = 200ms;
  Client client(start(), 2048);
  const TimePoint begun = steady_now();
  client.send(std::string(20'000, '\n'));
  EXPECT_EQ(closes(), "write_timeout ");
  EXPECT_GE(steady_now() - begun, 200ms);
}

TEST_F(Tcp, KeepsASteadyReaderForWhomTheSocketIsNeverWritable) {
  options.write_timeout = options.idle_timeout = 300ms;
  Client client(start(), 4096);
  client.send("file\n");
  for (const TimePoint end = steady_now() + 1s; steady_now() < end;
       std::this_thread::sleep_for(10ms)) {
    ASSERT_NE(client.read_some(1000), "");  // 100 KB a second
  }
  EXPECT_EQ(server->size(), 1U);
  EXPECT_EQ(closes(), "write_timeout ");
}

TEST_F(Tcp, DropsAReaderBelowTheMinimumRate) {
  options.write_timeout = 300ms;
  options.min_write_rate = 10'000'000;
  Client client(start(), 4096);
  client.send("file\n");
  while (!client.read_some(1000).empty()) std::this_thread::sleep_for(5ms);
  EXPECT_EQ(closes(), "too_slow ");
}

TEST_F(Tcp, LingersSoThatAPeerThatIsStillSendingReadsTheLastWords) {
  options.linger = 300ms;
  Client client(start());
  client.send("bye\n");
  EXPECT_TRUE(client.send(std::string(8 << 20, 'x')));
  EXPECT_EQ(client.read_to_end(), "bye\n");
  EXPECT_FALSE(client.was_reset());
  EXPECT_EQ(closes(), "done ");
}

TEST_F(Tcp, SurvivesPeersThatLeaveDuringSendfileWithSigpipeAtItsDefault) {
  const Endpoint endpoint = start();
  for (int n = 0; n < 30; ++n) {
    Client client(endpoint);
    client.send("file\n");
    if (n % 2 == 0) client.read_some();
    client.close();
    EXPECT_EQ(closes(), "peer_reset ");
  }
}

TEST_F(Tcp, ClosesOnlyTheConnectionWhoseCallbackThrows) {
  const Endpoint endpoint = start();
  Client bad(endpoint);
  Client good(endpoint);
  bad.send("throw\n");
  EXPECT_EQ(closes(), "error ");
  good.send("fine\n");
  EXPECT_EQ(good.read_until("\n"), "fine\n");
}

TEST_F(Tcp, RefusesEndlessUnusedInput) {
  options.max_buffered = 1000;
  Client client(start());
  client.send(std::string(1001, 'x'));
  EXPECT_EQ(closes(), "overflow ");
}

TEST_F(Tcp, MakesNewClientsWaitUntilItCanEvictTheLongestIdle) {
  options.max_connections = 2;
  std::atomic<int> warnings = 0;
  options.on_warning = [&](std::string_view) { ++warnings; };
  const Endpoint endpoint = start();
  Client first(endpoint);
  Client second(endpoint);
  Client third(endpoint);
  third.send("hello\n");
  EXPECT_FALSE(third.has_input_within(150ms));
  for (Client* client : {&second, &first}) {
    client->send("evictable\n");
    client->read_until("\n");
  }
  EXPECT_EQ(third.read_until("\n"), "hello\n");
  EXPECT_EQ(second.read_to_end(), "");
  EXPECT_EQ(closes(), "evicted ");
  EXPECT_EQ(warnings, 1);
}

TEST(Endpoints, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(Endpoint::parse(" LocalHost:80\r\n").to_string(), "127.0.0.1:80");
  EXPECT_EQ(Endpoint::parse(":8080").to_string(), "0.0.0.0:8080");
  EXPECT_EQ(Endpoint::parse("[::]:0").to_string(), "[::]:0");
  for (const char* bad : {"", "8080", "host", "::1:80", "[::1]", "127.0.0.1:65536", "127.0.0.1:-1",
                          "http://localhost:80"}) {
    EXPECT_THROW(Endpoint::parse(bad), std::invalid_argument) << bad;
  }
}

}  // namespace
}  // namespace tickheap::testing
