// A retry with backoff, and a timeout on each attempt, as a coroutine.

#include <iostream>
#include <string>

#include <tickheap/loop/waits.hpp>

using namespace std::chrono_literals;
using tickheap::EventLoop;
using tickheap::Task;

/// Stands for a service that hangs on its first two calls.
Task<std::string> fetch(EventLoop& loop, int attempt) {
  co_await tickheap::sleep_for(loop, attempt < 3 ? 60'000ms : 0ms);
  co_return "the answer";
}

Task<> fetch_with_retries(EventLoop& loop) {
  auto backoff = 10ms;
  for (int attempt = 1; attempt <= 5; ++attempt, backoff *= 2) {
    const auto answer = co_await tickheap::with_timeout(loop, 50ms, fetch(loop, attempt));
    if (answer) {
      std::cout << "attempt " << attempt << " got " << *answer << '\n';
      break;
    }
    std::cout << "attempt " << attempt << " timed out; waiting " << backoff.count() << " ms\n";
    co_await tickheap::sleep_for(loop, backoff);
  }
  loop.stop();
}

int main() {
  EventLoop loop;
  loop.spawn(fetch_with_retries(loop));
  loop.run();
}
