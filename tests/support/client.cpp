#include "support/client.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <thread>

#include "loop/errors.hpp"

namespace tickheap::testing {

Client::Client(const Endpoint& server, int receive_buffer)
    : socket_(::socket(server.address()->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (receive_buffer > 0)
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &receive_buffer, sizeof receive_buffer);
  detail::checked(::connect(socket_.get(), server.address(), server.size()), "connect");
}

bool Client::send(std::string_view bytes) {
  return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) ==
         static_cast<long>(bytes.size());
}

std::size_t Client::offer(std::string_view bytes) {
  std::size_t sent = 0;
  for (pollfd request{socket_.get(), POLLOUT, 0};
       sent < bytes.size() && ::poll(&request, 1, 200) == 1;) {
    const long count =
        ::send(socket_.get(), &bytes[sent], bytes.size() - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0) break;
    sent += static_cast<std::size_t>(count);
  }
  return sent;
}

void Client::half_close() { ::shutdown(socket_.get(), SHUT_WR); }

void Client::reset() {
  const linger at_once{1, 0};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close();
}

bool Client::has_input_within(std::chrono::milliseconds wait) const {
  pollfd request{socket_.get(), POLLIN, 0};
  return !received_.empty() || ::poll(&request, 1, static_cast<int>(wait.count())) == 1;
}

bool Client::receive(std::size_t most) {
  pollfd request{socket_.get(), POLLIN, 0};
  if (::poll(&request, 1, 10'000) != 1)
    throw std::runtime_error("nothing came after: " + received_.substr(0, 500));
  std::string buffer(most, '\0');
  const long count = ::recv(socket_.get(), buffer.data(), most, 0);
  was_reset_ = was_reset_ || count < 0;
  if (count > 0) received_.append(buffer, 0, static_cast<std::size_t>(count));
  return count > 0;
}

std::string Client::read_some(std::size_t most) {
  if (received_.empty()) receive(most);
  return std::exchange(received_, {});
}

std::string Client::read_until(std::string_view ending) {
  while (!received_.contains(ending)) {
    if (!receive()) throw std::runtime_error("closed after: " + received_.substr(0, 500));
  }
  std::string taken = received_.substr(0, received_.find(ending) + ending.size());
  received_.erase(0, taken.size());
  return taken;
}

std::string Client::read_to_end() {
  while (receive()) {
  }
  return std::exchange(received_, {});
}

ParsedReply Client::read_reply(bool has_body) {
  for (;;) {
    if (auto reply = take_reply(received_, has_body)) return *reply;
    if (!receive(1 << 20)) throw std::runtime_error("closed after: " + received_.substr(0, 500));
  }
}

ParsedReply Client::get(std::string_view target, std::string_view fields) {
  send(request_for(target, fields));
  return read_reply();
}

bool eventually(const std::function<bool()>& condition) {
  for (const TimePoint end = steady_now() + 10s; steady_now() < end;
       std::this_thread::sleep_for(2ms)) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace tickheap::testing
