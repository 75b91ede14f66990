#include "tickheap/http/response.hpp"

#include <stdexcept>

#include "http/exchange.hpp"
#include "http/syntax.hpp"

namespace tickheap::http {
namespace {

using detail::equal_ignoring_case;

void require_field_value(std::string_view name, std::string_view value) {
  if (detail::is_field_value(value)) return;
  throw std::invalid_argument("the value of " + std::string(name) + " has a control character");
}

bool is_the_servers(std::string_view name) {
  constexpr std::array<std::string_view, 5> names{"Content-Length", "Transfer-Encoding", "Date",
                                                  "Keep-Alive", "Connection"};
  return std::ranges::any_of(
      names, [name](std::string_view own) { return equal_ignoring_case(name, own); });
}

}  // namespace

Response& Response::status(int code) {
  if (code < 200 || code > 599) throw std::invalid_argument("a status must be from 200 to 599");
  exchange_.message.status = code;
  return *this;
}

Response& Response::header(std::string_view name, std::string_view value) {
  detail::Message& message = exchange_.message;
  if (!detail::is_token(name)) throw std::invalid_argument("a field's name must be a token");
  require_field_value(name, value);
  if (equal_ignoring_case(name, "Content-Type")) {
    message.media_type = value;
    has_type_field_ = true;
  } else if (equal_ignoring_case(name, "Connection") && equal_ignoring_case(value, "close")) {
    message.close = true;
  } else if (is_the_servers(name)) {
    throw std::invalid_argument(std::string(name) + " is written by the server");
  } else {
    message.fields.append(name).append(": ").append(value).append("\r\n");
  }
  return *this;
}

void Response::set_media_type(std::string_view media_type) {
  require_field_value("Content-Type", media_type);
  if (!has_type_field_) exchange_.message.media_type = media_type;
}

Response& Response::body(std::string bytes, std::string_view media_type) {
  set_media_type(media_type);
  exchange_.message.body = std::move(bytes);
  exchange_.message.content = {};
  return *this;
}

Response& Response::body(ContentRange range, std::string_view media_type) {
  const bool within =
      range.content &&
      (range.content->file || (range.offset <= range.content->bytes.size() &&
                               range.length <= range.content->bytes.size() - range.offset));
  if (!within) throw std::invalid_argument("the range is not within its content");
  set_media_type(media_type);
  exchange_.message.content = std::move(range);
  return *this;
}

Response& Response::redirect(std::string_view location, int code) {
  return header("Location", location).status(code);
}

Reply Response::defer() {
  exchange_.take_over();
  return Reply(exchange_.shared_from_this());
}

Stream Response::stream(std::string_view media_type) {
  set_media_type(media_type);
  exchange_.open_stream(false);
  return Stream(exchange_.shared_from_this());
}

EventStream Response::events() {
  header("Cache-Control", "no-store");
  set_media_type("text/event-stream");
  exchange_.open_stream(true);
  return EventStream(exchange_.shared_from_this());
}

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

}  // namespace tickheap::http
