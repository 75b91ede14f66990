#pragma once

#include <string>
#include <string_view>

#include "tickheap/http/reply.hpp"
#include "tickheap/http/stream.hpp"
#include "tickheap/loop/content.hpp"

namespace tickheap::http {

/// The reply that a handler fills in. It is sent when the handler ends, unless the handler has
/// called `defer`, `stream` or `events`. One thread at a time.
class Response {
 public:
  Response(const Response&) = delete;
  Response& operator=(const Response&) = delete;

  /// 200 unless set. Throws `std::invalid_argument` outside 200 to 599.
  Response& status(int code);

  /// Adds a field. Throws `std::invalid_argument` for a name that is not a token, a value with a
  /// control character, or a field that the server writes itself: Content-Length,
  /// Transfer-Encoding, Date, Keep-Alive, and any Connection but `close`.
  Response& header(std::string_view name, std::string_view value);

  /// These set the body. A Content-Type given to `header` overrides theirs.
  Response& body(std::string bytes, std::string_view media_type);
  Response& body(ContentRange range, std::string_view media_type);
  Response& text(std::string text) { return body(std::move(text), "text/plain; charset=utf-8"); }
  Response& html(std::string html) { return body(std::move(html), "text/html; charset=utf-8"); }
  Response& json(std::string json) { return body(std::move(json), "application/json"); }

  Response& redirect(std::string_view location, int code = 302);

  /// Keeps the request open after the handler ends.
  Reply defer();

  /// Sends the status and fields now, and the body as it is written. The response must not be
  /// changed afterwards.
  Stream stream(std::string_view media_type = "application/octet-stream");
  EventStream events();

 private:
  friend class detail::Exchange;

  explicit Response(detail::Exchange& exchange) noexcept : exchange_(exchange) {}

  void set_media_type(std::string_view media_type);

  detail::Exchange& exchange_;
  bool has_type_field_ = false;
};

/// Makes text safe to put in HTML, between tags or in a quoted attribute.
std::string escape_html(std::string_view text);

}  // namespace tickheap::http
