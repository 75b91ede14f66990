#pragma once

// The protocol core with no socket: a string for the wire, and a time that moves when told to.

#include <optional>
#include <string>

#include "http/context.hpp"
#include "http/session.hpp"
#include "support/replies.hpp"

namespace tickheap::testing {

/// What sessions need of a server. Add routes, and set options, before the first connection.
struct FakeServer {
  /// Runs whatever handlers have posted.
  void run_posted() {
    for (int turn = 0; turn < 3; ++turn) {
      loop.post([] {});
      loop.run_once();
    }
  }

  http::detail::Context& context() {
    if (!made_context) made_context.emplace(loop, options, router, pool);
    return *made_context;
  }

  http::ServerOptions options;
  http::detail::Router router;
  EventLoop loop;
  http::detail::WorkerPool pool{1, 1};
  std::optional<http::detail::Context> made_context;
  TimePoint now{std::chrono::hours(1)};
};

class FakeConnection final : public http::detail::Session {
 public:
  explicit FakeConnection(FakeServer& server) : Session(server.context()), server_(server) {
    opened();
  }
  ~FakeConnection() { leave(); }

  void arrive(std::string_view bytes) {
    unread.append(bytes);
    if (reading && !ended && !unread.empty()) unread.erase(0, receive(unread, server_.now));
  }

  void arrive_bytewise(std::string_view bytes) {
    for (const char& byte : bytes) arrive({&byte, 1});
  }

  /// Lets handlers' posts, and then waiting input, through.
  void settle() {
    server_.run_posted();
    arrive({});
  }

  void advance(Duration step) {
    server_.now += step;
    if (!ended && deadline <= server_.now)
      deadline_passed(server_.now - std::exchange(deadline, never));
  }

  /// The client takes all that has been sent.
  std::string drain() {
    const bool was_full = output_is_full();
    std::string taken = std::exchange(output, {});
    if (was_full && !ended) drained();
    return taken;
  }

  void leave() {
    if (!std::exchange(left_, true)) closed(ended.value_or(closed::reset), 0);
  }

  /// The next reply; its status is 0 if there is none.
  ParsedReply reply(bool has_body = true) {
    return take_reply(output, has_body).value_or(ParsedReply());
  }

  std::string unread;
  std::string output;
  bool reading = true;
  TimePoint deadline = never;
  std::optional<CloseReason> ended;
  bool was_reset = false;

 private:
  Endpoint peer_address() const override { return {}; }
  TimePoint now() const override { return server_.now; }
  void send(std::string_view bytes) override { output += bytes; }
  void send(ContentRange&& range) override {
    output.append(range.content->bytes, range.offset, range.length);
  }
  bool output_is_full() const override { return output.size() > 65'536; }
  void set_reading(bool on) override { reading = on; }
  void hang_up(CloseReason reason, bool /*expect_input*/) override { ended = reason; }

  void drop(CloseReason reason, bool reset) override {
    ended = reason;
    was_reset = reset;
  }

  void set_deadline(const http::detail::Rule& /*rule*/, Duration timeout,
                    TimePoint since) override {
    deadline = timeout_end(since, timeout);
  }

  FakeServer& server_;
  bool left_ = false;
};

}  // namespace tickheap::testing
