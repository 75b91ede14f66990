#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include <tickheap/loop/endpoint.hpp>
#include <tickheap/loop/time.hpp>

#include "support/replies.hpp"

namespace tickheap::testing {

using namespace std::chrono_literals;

/// A blocking TCP client. A read that waits ten seconds throws.
class Client {
 public:
  /// A small `receive_buffer` makes a slow reader show at once.
  explicit Client(const Endpoint& server, int receive_buffer = 0);

  /// Returns false if the connection broke.
  bool send(std::string_view bytes);
  /// Sends what the kernel will take within a short wait, and returns how much that was.
  std::size_t offer(std::string_view bytes);
  void half_close();
  void close() { socket_.reset(); }
  void reset();

  /// Up to `most` bytes; empty once the connection has ended.
  std::string read_some(std::size_t most = 65'536);
  std::string read_until(std::string_view ending);
  std::string read_to_end();
  ParsedReply read_reply(bool has_body = true);
  ParsedReply get(std::string_view target, std::string_view fields = "");

  bool has_input_within(std::chrono::milliseconds wait) const;
  bool was_reset() const { return was_reset_; }

 private:
  bool receive(std::size_t most = 65'536);

  UniqueFd socket_;
  std::string received_;
  bool was_reset_ = false;
};

/// Polls `condition` for up to ten seconds.
bool eventually(const std::function<bool()>& condition);

}  // namespace tickheap::testing
