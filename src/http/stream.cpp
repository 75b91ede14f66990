#include "tickheap/http/stream.hpp"

#include <exception>
#include <stdexcept>

#include "http/exchange.hpp"
#include "http/syntax.hpp"

namespace tickheap::http {

using State = detail::StreamBuffer::State;

Stream::Stream(std::shared_ptr<detail::Exchange> exchange) noexcept
    : exchange_(std::move(exchange)), exceptions_at_start_(std::uncaught_exceptions()) {}

Stream& Stream::operator=(Stream&& other) noexcept {
  const Stream old(std::exchange(exchange_, std::move(other.exchange_)));
  exceptions_at_start_ = other.exceptions_at_start_;
  return *this;
}

Stream::~Stream() {
  if (is_open() && std::uncaught_exceptions() > exceptions_at_start_)
    exchange_->stream->close(State::broken);
  end();
}

bool Stream::write(std::string_view bytes) {
  if (!is_open()) return false;
  const bool has_room = exchange_->stream->write(bytes);
  exchange_->post_pump();
  return has_room;
}

void Stream::end() {
  if (!exchange_) return;
  exchange_->stream->close(State::ended);
  exchange_->post_pump();
}

bool Stream::is_open() const noexcept {
  return exchange_ && exchange_->stream->state() == State::open;
}
void Stream::on_cancel(Callback callback) { exchange_->on_cancel(std::move(callback)); }
bool Stream::wait() { return exchange_->stream->wait(); }

void Stream::when_ready(Callback callback) {
  exchange_->stream->exchange_waiter(std::move(callback));
  exchange_->post_pump();
}

Stream::Readiness::~Readiness() {
  if (waiting_) stream_.exchange_->stream->exchange_waiter(nullptr);
}

bool Stream::Readiness::await_ready() const noexcept {
  return stream_.exchange_->stream->is_ready();
}

void Stream::Readiness::await_suspend(std::coroutine_handle<> awaiter) {
  waiting_ = true;
  stream_.when_ready(awaiter);
}

bool Stream::Readiness::await_resume() noexcept {
  waiting_ = false;
  return stream_.is_open();
}

bool EventStream::send(std::string_view data, std::string_view event, std::string_view id) {
  if (!detail::is_field_value(event) || !detail::is_field_value(id)) {
    throw std::invalid_argument("an event's name and id may not have control characters");
  }
  std::string text;
  text.reserve(data.size() + event.size() + id.size() + 32);
  if (!event.empty()) text.append("event: ").append(event).append("\n");
  if (!id.empty()) text.append("id: ").append(id).append("\n");
  // A client ends a line at CR, LF or both, so each must start a new data line.
  for (std::size_t start = 0; start <= data.size();) {
    const std::size_t end = std::min(data.find_first_of("\r\n", start), data.size());
    text.append("data: ").append(data.substr(start, end - start)).append("\n");
    start = end + (data.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return write(text += '\n');
}

}  // namespace tickheap::http
