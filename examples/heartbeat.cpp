// Pings each client every period, and drops one that has said nothing for three.
//   heartbeat [HOST:PORT [PERIOD_MS]]

#include <csignal>
#include <iostream>
#include <string>

#include <tickheap/loop/tcp_server.hpp>
#include <tickheap/loop/watch.hpp>
#include <tickheap/periodic_timer.hpp>

class Client : public tickheap::TcpConnection {
 public:
  Client(tickheap::Accepted& accepted, tickheap::Duration period)
      : TcpConnection(accepted),
        period_(period),
        ping_(loop().timers(), period, [this] { write("ping\n"); }) {}

 private:
  // Our own pings must not count as signs of life, so only input sets the timeout afresh.
  void expect_life() { set_timeout(3 * period_, tickheap::Restart::none); }

  void on_open() override { expect_life(); }

  std::size_t on_data(std::string_view bytes) override {
    expect_life();
    return bytes.size();
  }

  void on_close(tickheap::CloseReason reason) override {
    std::cout << "closed: " << reason.name() << std::endl;
  }

  tickheap::Duration period_;
  tickheap::PeriodicTimer ping_;
};

int main(int argc, char** argv) {
  const std::chrono::milliseconds period(argc > 2 ? std::stoi(argv[2]) : 1000);
  tickheap::EventLoop loop;
  const tickheap::SignalWatch signals(loop, {SIGINT, SIGTERM}, [&](int) { loop.stop(); });
  tickheap::TcpServer server(loop, [=](tickheap::Accepted& accepted) {
    return std::make_unique<Client>(accepted, period);
  });
  std::cout << "Listening on " << server.listen(argc > 1 ? argv[1] : "127.0.0.1:7001").to_string()
            << std::endl;
  loop.run();
}
