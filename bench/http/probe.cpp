// The clients that wrk cannot be: ones that go quiet, and one that times single requests.
//
// It opens `--quiet` connections to a loopback port, makes one request on each, and prints "ready".
// Then it takes one measurement, and prints it as JSON.

#include <sys/epoll.h>

#include <algorithm>
#include <iostream>

#include <CLI/CLI.hpp>
#include <tickheap/loop/endpoint.hpp>
#include <tickheap/loop/time.hpp>

#include "figures.hpp"
#include "loop/errors.hpp"

namespace {

using bench::Figures;
using tickheap::Duration;
using tickheap::steady_now;
using tickheap::TimePoint;
using tickheap::detail::checked;

double microseconds(Duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

struct Connection {
  explicit Connection(const tickheap::Endpoint& server)
      : socket(checked(::socket(AF_INET, SOCK_STREAM, 0), "socket")) {
    const timeval patience{20, 0};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    checked(::connect(socket.get(), server.address(), server.size()), "connect");
  }

  void ask(const std::string& request) {
    asked = steady_now();
    ::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);
  }

  std::string_view read() const {
    static std::array<char, 1 << 16> buffer;
    return {buffer.data(), static_cast<std::size_t>(std::max(
                               ::recv(socket.get(), buffer.data(), buffer.size(), 0), 0L))};
  }

  /// Reads a 200, and at least `body_size` bytes after its head.
  void await_reply(std::size_t body_size) {
    std::string reply;
    while (!reply.contains("\r\n\r\n") || reply.size() < reply.find("\r\n\r\n") + 4 + body_size) {
      const std::string_view more = read();
      reply += more;
      if (more.empty() || !reply.starts_with("HTTP/1.1 200"))
        throw std::runtime_error("a request failed");
    }
    answered = steady_now();
  }

  tickheap::UniqueFd socket;
  TimePoint asked;
  TimePoint answered;
};

void add_percentiles(Figures& figures, std::vector<double> samples) {
  std::ranges::sort(samples);
  figures["median_us"] = samples.at(samples.size() / 2);
  figures["p99_us"] = samples[samples.size() * 99 / 100];
  figures["max_us"] = samples.back();
}

/// Calls `on_ready` for each readable connection until it returns false, or until `end`.
template <class OnReady>
void watch(std::vector<Connection>& connections, TimePoint end, OnReady on_ready) {
  const tickheap::UniqueFd epoll(::epoll_create1(0));
  for (Connection& connection : connections) {
    epoll_event event{EPOLLIN | EPOLLET, {&connection}};
    ::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, connection.socket.get(), &event);
  }
  for (epoll_event event{}; steady_now() < end;) {
    if (::epoll_wait(epoll.get(), &event, 1, 100) == 1 &&
        !on_ready(*static_cast<Connection*>(event.data.ptr)))
      return;
  }
}

/// The server's timeout starts between the request and the reply. So a close is early for certain
/// if it comes before the first plus the timeout, and its lateness is counted from there too.
Figures await_closes(std::vector<Connection>& connections, Duration timeout) {
  std::vector<double> lateness;
  watch(connections, steady_now() + timeout + std::chrono::seconds(10),
        [&](Connection& connection) {
          lateness.push_back(microseconds(steady_now() - connection.asked - timeout));
          return lateness.size() < connections.size();
        });
  Figures figures{{"closed", static_cast<double>(lateness.size())},
                  {"early", static_cast<double>(std::ranges::count_if(
                                lateness, [](double late) { return late < 0; }))}};
  add_percentiles(figures, lateness);
  return figures;
}

Figures count_events(std::vector<Connection>& connections, Duration time) {
  double events = 0;
  watch(connections, steady_now() + time, [&](const Connection& connection) {
    const std::string_view bytes = connection.read();
    for (std::size_t at = 0; (at = bytes.find("data:", at)) != std::string_view::npos; ++at)
      ++events;
    return true;
  });
  return {{"events", events}};
}

/// Makes a request every half millisecond or so until `to`, and times those from `from` on.
Figures time_requests(Connection connection, const std::string& request, TimePoint from,
                      TimePoint to) {
  std::vector<double> latencies;
  for (; steady_now() < to; ::usleep(500)) {
    connection.ask(request);
    connection.await_reply(1024);
    if (connection.answered >= from)
      latencies.push_back(microseconds(connection.answered - connection.asked));
  }
  Figures figures;
  add_percentiles(figures, latencies);
  return figures;
}

int run(int argc, char** argv) {
  std::string kind;
  std::string port;
  std::size_t quiet = 0;
  double seconds = 0;
  CLI::App app("Quiet and timed HTTP clients, on loopback");
  app.add_option("kind", kind)->required()->check(CLI::IsMember({"closes", "events", "latency"}));
  app.add_option("port", port)->required();
  app.add_option("--quiet", quiet);
  app.add_option("--seconds", seconds,
                 "The server's idle timeout, or with none to wait for, how long to measure");
  CLI11_PARSE(app, argc, argv);

  const auto server = tickheap::Endpoint::parse("127.0.0.1:" + port);
  const auto time = tickheap::saturating_ceil<Duration>(std::chrono::duration<double>(seconds));
  const std::string request = std::string("GET ") + (kind == "events" ? "/events" : "/1k.bin") +
                              " HTTP/1.1\r\nHost: bench\r\n\r\n";
  std::vector<Connection> connections;
  while (connections.size() < quiet) {
    connections.emplace_back(server).ask(request);
    connections.back().await_reply(kind == "events" ? 0 : 1024);
  }
  // Asking again, as fast as can be done, brings the deadlines together.
  const bool together = kind == "latency" && quiet > 0;
  if (together)
    std::ranges::for_each(connections, [&](Connection& connection) { connection.ask(request); });
  std::cout << "ready" << std::endl;

  Figures figures;
  if (kind == "closes") figures = await_closes(connections, time);
  if (kind == "events") figures = count_events(connections, time);
  if (kind == "latency") {
    const TimePoint from = together ? connections.front().asked + time : steady_now();
    figures = time_requests(Connection(server), request, from,
                            from + (together ? std::chrono::seconds(2) : time));
  }
  bench::print_json(figures);
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  return run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
