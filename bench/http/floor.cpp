// The least that an epoll server can do: one recv and one send, no parsing, no timers, no files.
//   http_floor PORT

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <string>

#include <tickheap/loop/endpoint.hpp>

int main(int /*argc*/, char** argv) {
  constexpr std::size_t most_pipelined = 64;
  const std::string reply =
      "HTTP/1.1 200 OK\r\nContent-Length: 1024\r\n\r\n" + std::string(1024, 'x');
  std::string replies;
  for (std::size_t n = 0; n < most_pipelined; ++n) replies += reply;

  const auto listener =
      tickheap::listen_on(tickheap::Endpoint::parse(std::string("127.0.0.1:") + argv[1]));
  const int on = 1;
  ::setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const int epoll = ::epoll_create1(0);
  const auto watch = [epoll](int fd, std::uint32_t events) {
    epoll_event event{events, {}};
    event.data.fd = fd;
    ::epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
  };
  watch(listener.get(), EPOLLIN);

  std::array<epoll_event, 256> events{};
  std::array<char, 4096> input{};
  for (;;) {
    const int ready = ::epoll_wait(epoll, events.data(), events.size(), -1);
    for (int i = 0; i < ready; ++i) {
      const int fd = events[static_cast<std::size_t>(i)].data.fd;
      if (fd == listener.get()) {
        watch(::accept(fd, nullptr, nullptr), EPOLLIN | EPOLLET);
      } else if (const long size = ::recv(fd, input.data(), input.size(), MSG_DONTWAIT); size > 0) {
        // The benchmark's requests have three lines each.
        const auto requests =
            static_cast<std::size_t>(std::count(input.data(), input.data() + size, '\n')) / 3;
        ::send(fd, replies.data(), std::min(requests, most_pipelined) * reply.size(), MSG_NOSIGNAL);
      } else {
        ::close(fd);
      }
    }
  }
}
