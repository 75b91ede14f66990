// The session's phases and deadlines, and how it reads requests. Replies are in
// session_replies.cpp.
//
//   opened -> head -> [body] -> handler -> [writing] -> idle -> head ...   and from any: linger
//
// With a streamed request body it goes back and forth between body (the handler is waiting for the
// client) and handler (the client is waiting for the handler), so each is charged only for its own
// time.

#include "http/session.hpp"

#include "http/context.hpp"

namespace tickheap::http::detail {

Session::Session(Context& context) noexcept : context_(context) {
  ++context_.connections;
  context_.counters.entered(phase_);
}

void Session::opened() {
  context_.now = now();
  sync();
}

void Session::enter(Phase phase) noexcept {
  context_.counters.left(phase_);
  context_.counters.entered(phase);
  phase_ = phase;
  deadline_changed_ = true;
}

bool Session::is_reading() const noexcept { return phase_ <= Phase::body || phase_ == Phase::idle; }

Duration Session::timeout_of_phase() const noexcept {
  const Rule& rule = rule_for(phase_);
  if (rule.kept_by_connection) return {};
  if (rule.evictable && context_.shutting_down) return shutdown_grace;
  const Duration standard = context_.options.timeouts.*rule.timeout;
  if (phase_ == Phase::handler) return exchange_->route->options.handler_timeout.value_or(standard);
  if (phase_ == Phase::body) return exchange_->route->options.body_timeout.value_or(standard);
  return standard;
}

// Each public call ends here, so that passing through several phases costs the connection one
// change.
void Session::sync() {
  if (!std::exchange(deadline_changed_, false) || phase_ == Phase::linger) return;
  Duration timeout = timeout_of_phase();
  if (phase_ == Phase::body && timeout > Duration::zero()) {
    timeout = std::max(time_until(exchange_->body_clock.deadline(), context_.now), Duration(1));
  }
  set_reading(is_reading());
  set_deadline(rule_for(phase_), timeout, context_.now);
  context_.trace({reinterpret_cast<std::uintptr_t>(this), phase_, timeout, std::nullopt});
}

std::size_t Session::receive(std::string_view input, TimePoint first_byte_by) {
  const std::size_t offered = input.size();
  const TimePoint arrived_by = context_.now = now();
  while (!input.empty() && is_reading()) {
    if (exchange_ == nullptr) {
      // Empty lines before a request are allowed, and do not start it.
      if (input.front() == '\r' || input.front() == '\n') {
        input.remove_prefix(1);
        continue;
      }
      exchange_ = &context_.lend_exchange();
      exchange_->begin(*this, context_.now, input.size() == offered ? first_byte_by : arrived_by);
      if (context_.options.on_request) exchange_->peer();  // a broken socket no longer tells
      enter(Phase::head);
    }
    take_input(input);
  }
  sync();
  return offered - input.size();
}

void Session::take_input(std::string_view& input) {
  RequestParser& parser = exchange_->parser;
  const std::size_t before = input.size();
  const RequestParser::Step step = parser.parse(input);
  if (step == RequestParser::Step::refused) {
    const Refusal refusal = parser.refusal();
    refuse(refusal, refusal.status == 414 || refusal.status == 431 ? closed::too_large
                                                                   : closed::bad_request);
    return;
  }
  if (step == RequestParser::Step::head)
    exchange_->route = &context_.router.find(exchange_->request);
  if (exchange_->route == nullptr) return;
  if (parser.announced() >
      exchange_->route->options.max_body.value_or(context_.options.limits.max_body)) {
    refuse({413, "the body is too large"}, closed::too_large);
  } else if (step == RequestParser::Step::head) {
    head_arrived();
  } else {
    body_progressed(before - input.size(), step == RequestParser::Step::body);
  }
}

void Session::head_arrived() {
  if (exchange_->parser.complete()) return start_handler();
  if (exchange_->parser.expects_continue()) send("HTTP/1.1 100 Continue\r\n\r\n");
  enter(Phase::body);
  exchange_->body_clock = {timeout_of_phase(), context_.options.timeouts.min_rate, context_.now};
  if (exchange_->route->options.stream_body) start_handler();
}

void Session::body_progressed(std::size_t bytes, bool has_piece) {
  Exchange& exchange = *exchange_;
  exchange.body_clock.progress(bytes, context_.now);
  deadline_changed_ = true;
  if (has_piece) exchange.append_body(exchange.parser.piece());
  if (!has_piece && !exchange.parser.complete()) return;
  if (exchange.progress.handler_started) {
    wait_for_handler();  // until it asks for more
    exchange.resume_reader();
  } else if (exchange.parser.complete()) {
    start_handler();
  }
}

void Session::start_handler() {
  wait_for_handler();
  conclude(exchange_->start_handler());
}

void Session::wait_for_handler() {
  exchange_->body_paused_at = context_.now;
  enter(exchange_->progress.status == 0 ? Phase::handler : Phase::writing);
  exchange_->set_deadline(timeout_end(context_.now, timeout_of_phase()));
}

void Session::body_wanted() {
  if (phase_ != Phase::handler && phase_ != Phase::writing) return;
  context_.now = now();
  exchange_->body_clock.excuse(context_.now - exchange_->body_paused_at);
  enter(Phase::body);
  sync();
}

void Session::input_ended() {
  if (exchange_ != nullptr && exchange_->progress.status != 0) return abandon(closed::by_peer);
  enter(Phase::linger);
  hang_up(closed::by_peer, false);
}

void Session::deadline_passed(Duration late) {
  context_.now = now();
  if (phase_ == Phase::body && output_is_full()) {  // we are not reading, so the wait is our own
    exchange_->body_clock = {timeout_of_phase(), context_.options.timeouts.min_rate, context_.now};
    deadline_changed_ = true;
    return sync();
  }
  context_.counters.timer_fired(late);
  context_.trace({reinterpret_cast<std::uintptr_t>(this), phase_, timeout_of_phase(), late});
  const Rule& rule = rule_for(phase_);
  if (rule.status == 0) {
    enter(Phase::linger);
    drop(context_.shutting_down ? closed::shutdown : rule.reason, false);
  } else if (phase_ == Phase::handler) {
    send_error(rule.status, "the handler took too long");
  } else if (phase_ == Phase::body && exchange_->body_clock.too_slow()) {
    refuse({rule.status, "the body came too slowly"}, closed::too_slow);
  } else {
    refuse({rule.status, "the request did not arrive in time"}, rule.reason);
  }
  sync();
}

void Session::shutting_down() {
  context_.now = now();
  if (rule_for(phase_).evictable) deadline_changed_ = true;
  if (exchange_ != nullptr && exchange_->progress.streaming) send_stream();
  sync();
}

void Session::out_of_time() {
  if (exchange_ != nullptr && exchange_->progress.status != 0) abandon(closed::shutdown);
}

void Session::closed(CloseReason reason, std::uint64_t unsent) noexcept {
  if (exchange_ != nullptr) {
    exchange_->progress.body_bytes -= std::min(unsent, exchange_->progress.body_bytes);
    exchange_->progress.close_reason = reason;
    end_exchange();
  }
  context_.trace({reinterpret_cast<std::uintptr_t>(this), phase_, {}, std::nullopt});
  context_.counters.left(phase_);
  context_.connection_closed(reason);
}

}  // namespace tickheap::http::detail
