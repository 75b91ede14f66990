#pragma once

#include "http/session.hpp"
#include "tickheap/loop/tcp_connection.hpp"

namespace tickheap::http::detail {

/// Joins a session to a TCP connection.
class Connection final : public TcpConnection, public Session {
 public:
  Connection(Accepted& accepted, Context& context) : TcpConnection(accepted), Session(context) {}

 private:
  void on_open() override { opened(); }
  std::size_t on_data(std::string_view bytes) override {
    return receive(bytes, first_byte_arrived_by());
  }
  void on_end_of_input() override { input_ended(); }
  void on_hangup() override { client_hung_up(); }
  void on_drain() override { drained(); }
  void on_timeout(Duration late) override { deadline_passed(late); }
  void on_close(CloseReason reason) override { closed(reason, buffered()); }

  Endpoint peer_address() const override { return peer(); }
  TimePoint now() const override { return steady_now(); }
  void send(std::string_view bytes) override { write(bytes); }
  void send(ContentRange&& range) override { write(std::move(range)); }
  bool output_is_full() const override { return congested(); }
  void set_reading(bool reading) override { reading ? resume_reading() : pause_reading(); }
  void hang_up(CloseReason reason, bool expect_input) override { finish(reason, expect_input); }
  void drop(CloseReason reason, bool reset) override { reset ? abort(reason) : close(reason); }

  void set_deadline(const Rule& rule, Duration timeout, TimePoint since) override {
    set_timeout(timeout, rule.restart, since);
    set_evictable(rule.evictable);
  }
};

}  // namespace tickheap::http::detail
