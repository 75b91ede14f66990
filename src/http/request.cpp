#include "tickheap/http/request.hpp"

#include <stdexcept>

#include "http/exchange.hpp"
#include "http/session.hpp"
#include "http/syntax.hpp"

namespace tickheap::http {
namespace {

/// As browsers encode forms: a plus is a space.
std::string decode_form_text(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  std::string decoded;
  detail::append_percent_decoded(decoded, spaced);
  return decoded;
}

}  // namespace

std::string Request::param(std::string_view name) const {
  const auto found = std::ranges::find(params_, name, &Field::name);
  if (found == params_.end())
    throw std::out_of_range("the route has no parameter '" + std::string(name) + "'");
  return std::string(found->value);
}

std::optional<std::string> Request::query(std::string_view name) const {
  for (std::string_view rest = query_; !rest.empty();) {
    std::string_view pair = detail::take_until(rest, '&');
    if (decode_form_text(detail::take_until(pair, '=')) == name) return decode_form_text(pair);
  }
  return std::nullopt;
}

std::optional<std::string_view> Request::header(std::string_view name) const noexcept {
  return detail::find_field(headers_, name);
}

std::optional<std::string_view> Request::trailer(std::string_view name) const noexcept {
  return detail::find_field(trailers_, name);
}

std::stop_token Request::stop_token() const { return exchange_.stop_token(); }
Endpoint Request::peer() const { return exchange_.peer(); }
EventLoop& Request::loop() const noexcept { return exchange_.loop(); }

Request::BodyRead::~BodyRead() {
  if (waiting_) exchange_.reader = nullptr;
}

bool Request::BodyRead::await_ready() const noexcept {
  return exchange_.has_unread_body() || exchange_.parser.complete();
}

void Request::BodyRead::await_suspend(std::coroutine_handle<> awaiter) {
  waiting_ = true;
  exchange_.reader = awaiter;
  if (exchange_.session != nullptr) exchange_.session->body_wanted();
}

std::string_view Request::BodyRead::await_resume() noexcept {
  waiting_ = false;
  return exchange_.take_body();
}

}  // namespace tickheap::http
