// A plain epoll echo server that drops quiet clients, on HeapTimer alone.
//   echo_heaptimer [PORT [TIMEOUT_MS]]

#include <netinet/in.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <iostream>
#include <string>

#include <tickheap/heaptimer.h>

int main(int argc, char** argv) {
  const int timeout_ms = argc > 2 ? std::stoi(argv[2]) : 10'000;
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(static_cast<std::uint16_t>(argc > 1 ? std::stoi(argv[1]) : 7000));
  auto* name = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  if (bind(listener, name, size) != 0 || listen(listener, SOMAXCONN) != 0) {
    perror("cannot listen");
    return 1;
  }
  getsockname(listener, name, &size);
  std::cout << "Listening on 127.0.0.1:" << ntohs(address.sin_port) << std::endl;

  const int epoll = epoll_create1(0);
  const auto watch = [epoll](int fd) {
    epoll_event event{EPOLLIN, {}};
    event.data.fd = fd;
    epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
  };
  watch(listener);

  HeapTimer timer;
  for (;;) {
    epoll_event event{};
    if (epoll_wait(epoll, &event, 1, timer.GetNextTick()) != 1) continue;
    if (const int fd = event.data.fd; fd != listener) {
      std::array<char, 4096> bytes{};
      const long count = read(fd, bytes.data(), bytes.size());
      // A client that cannot take its echo at once is dropped, which keeps this example short.
      if (count > 0 &&
          send(fd, bytes.data(), static_cast<std::size_t>(count), MSG_NOSIGNAL) == count) {
        timer.adjust(fd, timeout_ms);
      } else {
        timer.doWork(fd);  // closes it now, and removes its timer
      }
    } else if (const int client = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK); client >= 0) {
      watch(client);
      timer.add(client, timeout_ms, [client] { close(client); });
    }
  }
}
