// How the session sends replies, and what follows each.

#include <array>
#include <charconv>

#include "http/context.hpp"
#include "http/session.hpp"

namespace tickheap::http::detail {
namespace {

/// A larger body is handed to the connection, and not copied.
constexpr std::size_t largest_copied_body = std::size_t{32} << 10;

}  // namespace

void Session::handler_ended(Exchange::Outcome outcome) {
  context_.now = now();
  conclude(outcome);
  sync();
}

void Session::conclude(Exchange::Outcome outcome) {
  using enum Exchange::Outcome;
  Exchange::Progress& progress = exchange_->progress;
  if (outcome == pending || phase_ == Phase::linger) return;
  if (progress.status != 0) {
    if (outcome == failed && !progress.reply_is_queued) abandon(closed::error);
  } else if (outcome == replied) {
    progress.handler_finished = true;
    send_reply(exchange_->message);
  } else if (outcome == failed) {
    send_error(500, {});
  } else {
    send_error(503, "the server is too busy");
  }
}

void Session::refuse(Refusal refusal, CloseReason reason) {
  if (exchange_->progress.status != 0) return abandon(reason);
  exchange_->parser.publish_head();
  exchange_->progress.close_reason = reason;
  send_error(refusal.status, refusal.cause);
}

// In a message of its own, since a handler on another thread may still be writing the exchange's.
void Session::send_error(int status, std::string_view cause) {
  Message error;
  error.become_error(status, cause);
  send_reply(error);
}

// A client that has closed looks just like one that has half-closed and is waiting. Only a write
// tells them apart, by drawing a reset from the first. So we write the one byte that is sure to
// come next: the H of the status line, or a leading zero for the next chunk's size.
void Session::client_hung_up() {
  if (exchange_ == nullptr) return;
  Exchange::Progress& progress = exchange_->progress;
  const bool can_probe =
      progress.status == 0 || (progress.framing == Framing::chunked && !progress.reply_is_queued);
  if (can_probe && !std::exchange(progress.probed, true)) send(progress.status == 0 ? "H" : "0");
}

void Session::send_head(const Message& message, Framing framing) {
  Exchange::Progress& progress = exchange_->progress;
  const RequestParser& parser = exchange_->parser;
  if (!progress.close_reason) {
    if (!parser.complete()) {
      progress.close_reason = closed::unread_body;
    } else if (!parser.keep_alive() || message.close || framing == Framing::until_close) {
      progress.close_reason = closed::done;
    } else if (context_.shutting_down) {
      progress.close_reason = closed::shutdown;
    }
  }
  send(context_.head_writer.write(message, framing, !progress.close_reason)
           .substr(progress.probed ? 1 : 0));
  progress.status = message.status;
  progress.framing = framing;
}

void Session::send_reply(Message& message) {
  send_head(message, Framing::length);
  if (message.may_have_body() && exchange_->request.method() != "HEAD") {
    const std::uint64_t length = exchange_->progress.body_bytes = message.length();
    if (message.content.content) {
      send(std::move(message.content));
    } else if (length > largest_copied_body) {
      send({std::make_shared<Content>(Content{{}, std::move(message.body)}), 0, length});
    } else {
      send(message.body);
    }
  }
  reply_queued();
}

void Session::send_stream() {
  using enum StreamBuffer::State;
  Exchange& exchange = *exchange_;
  Exchange::Progress& progress = exchange.progress;
  if (phase_ == Phase::linger || progress.reply_is_queued) return;
  context_.now = now();
  StreamBuffer::State state = exchange.stream->state();
  if (state == broken && progress.status == 0) return handler_ended(Exchange::Outcome::failed);
  if (state == broken || state == overflowed)
    return abandon(state == broken ? closed::error : closed::overflow);

  if (progress.status == 0) {
    progress.streaming = true;
    send_head(exchange.message,
              exchange.request.version() == "HTTP/1.0" ? Framing::until_close : Framing::chunked);
    if (phase_ == Phase::handler) enter(Phase::writing);
  }
  const bool has_body = exchange.message.may_have_body() && exchange.request.method() != "HEAD";
  if (has_body && output_is_full()) return sync();

  std::string bytes;
  state = exchange.stream->take(bytes);
  if (has_body) send_chunk(bytes);
  progress.handler_finished = state == ended;
  if (state == ended || !has_body || (exchange.is_event_stream && context_.shutting_down)) {
    if (has_body && progress.framing == Framing::chunked) send("0\r\n\r\n");
    reply_queued();
  }
  sync();
}

void Session::send_chunk(std::string_view bytes) {
  if (bytes.empty()) return;
  exchange_->progress.body_bytes += bytes.size();
  if (exchange_->progress.framing != Framing::chunked) return send(bytes);
  std::array<char, 16> size{};
  send({size.data(), std::to_chars(size.data(), size.data() + size.size(), bytes.size(), 16).ptr});
  send("\r\n");
  send(bytes);
  send("\r\n");
}

/// The whole reply is with the connection. The exchange lasts until that has room again, so that a
/// long download is recorded with its real duration and fate. A handler that is still at work is
/// cut off now.
void Session::reply_queued() {
  Exchange::Progress& progress = exchange_->progress;
  progress.reply_is_queued = true;
  if (progress.handler_finished && output_is_full()) return enter(Phase::writing);
  const std::optional<CloseReason> reason = progress.close_reason;
  const RequestParser& parser = exchange_->parser;
  // After a body some clients send one more empty line, and a close that met it would be a reset.
  const bool client_is_done = parser.complete() && !parser.keep_alive() && !parser.has_body();
  end_exchange();
  if (reason) {
    enter(Phase::linger);
    hang_up(*reason, !client_is_done);
  } else {
    enter(output_is_full() ? Phase::writing : Phase::idle);
  }
}

void Session::drained() {
  context_.now = now();
  if (exchange_ == nullptr) {
    if (phase_ == Phase::writing) enter(Phase::idle);
  } else if (exchange_->progress.reply_is_queued) {
    reply_queued();
  } else if (exchange_->progress.streaming) {
    exchange_->post_pump();
  }
  sync();
}

void Session::end_exchange() noexcept {
  Exchange& exchange = *exchange_;
  const Exchange::Progress& progress = exchange.progress;
  context_.now = now();
  exchange.parser.publish_head();
  context_.request_ended({exchange.request, progress.status, progress.body_bytes,
                          context_.now - progress.started, progress.close_reason});
  exchange_ = nullptr;
  exchange.detach();
  context_.take_back(exchange);
}

void Session::abandon(CloseReason reason) {
  enter(Phase::linger);
  drop(reason, true);
}

}  // namespace tickheap::http::detail
