#pragma once

#include <cstddef>
#include <string_view>

#include "http/deadlines.hpp"
#include "http/exchange.hpp"

namespace tickheap::http::detail {

/// HTTP/1.1 on one connection, as a state machine with no I/O. Bytes and events come in through the
/// public calls; bytes, deadlines and closes go out through the virtual ones, which never call
/// back.
class Session {
 public:
  explicit Session(Context& context) noexcept;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  Phase phase() const noexcept { return phase_; }

  // From the connection.

  void opened();
  /// Returns how many bytes it used. It leaves some only when it has paused the input.
  std::size_t receive(std::string_view input, TimePoint first_byte_by);
  void input_ended();
  /// The client finished sending while the input was paused.
  void client_hung_up();
  void drained();
  void deadline_passed(Duration late);
  /// Call it when the context has begun to shut down.
  void shutting_down();
  /// The shutdown timeout has passed: a reply that is under way must not look complete.
  void out_of_time();
  /// Must be the last call.
  void closed(CloseReason reason, std::uint64_t unsent) noexcept;

  // From the exchange.

  void handler_ended(Exchange::Outcome outcome);
  void body_wanted();
  void send_stream();

  virtual Endpoint peer_address() const = 0;

 protected:
  ~Session() = default;

  virtual TimePoint now() const = 0;
  virtual void send(std::string_view bytes) = 0;
  virtual void send(ContentRange&& range) = 0;
  virtual bool output_is_full() const = 0;
  virtual void set_reading(bool reading) = 0;
  /// Replaces the deadline. A timeout of zero is none.
  virtual void set_deadline(const Rule& rule, Duration timeout, TimePoint since) = 0;
  /// Sends what is queued, then lingers and closes.
  virtual void hang_up(CloseReason reason, bool expect_input) = 0;
  /// Closes at once; with `reset`, so that the client knows the reply is incomplete.
  virtual void drop(CloseReason reason, bool reset) = 0;

 private:
  // Reading, in session.cpp.
  bool is_reading() const noexcept;
  void take_input(std::string_view& input);
  void head_arrived();
  void body_progressed(std::size_t bytes, bool has_piece);
  void start_handler();
  void wait_for_handler();
  void enter(Phase phase) noexcept;
  Duration timeout_of_phase() const noexcept;
  void sync();

  // Replying, in session_replies.cpp.
  void conclude(Exchange::Outcome outcome);
  void refuse(Refusal refusal, CloseReason reason);
  void send_error(int status, std::string_view cause);
  void send_head(const Message& message, Framing framing);
  void send_reply(Message& message);
  void send_chunk(std::string_view bytes);
  void reply_queued();
  void end_exchange() noexcept;
  void abandon(CloseReason reason);

  Context& context_;
  Exchange* exchange_ = nullptr;
  Phase phase_ = Phase::opened;
  bool deadline_changed_ = true;
};

}  // namespace tickheap::http::detail
