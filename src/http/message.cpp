#include "http/message.hpp"

#include <algorithm>
#include <charconv>

#include "http/http_date.hpp"

namespace tickheap::http::detail {
namespace {

std::string_view reason_phrase(int status) noexcept {
  switch (status) {
    case 200: return "OK";
    case 201: return "Created";
    case 202: return "Accepted";
    case 204: return "No Content";
    case 206: return "Partial Content";
    case 301: return "Moved Permanently";
    case 302: return "Found";
    case 303: return "See Other";
    case 304: return "Not Modified";
    case 307: return "Temporary Redirect";
    case 308: return "Permanent Redirect";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 408: return "Request Timeout";
    case 409: return "Conflict";
    case 410: return "Gone";
    case 412: return "Precondition Failed";
    case 413: return "Content Too Large";
    case 414: return "URI Too Long";
    case 415: return "Unsupported Media Type";
    case 416: return "Range Not Satisfiable";
    case 417: return "Expectation Failed";
    case 422: return "Unprocessable Content";
    case 429: return "Too Many Requests";
    case 431: return "Request Header Fields Too Large";
    case 500: return "Internal Server Error";
    case 501: return "Not Implemented";
    case 502: return "Bad Gateway";
    case 503: return "Service Unavailable";
    case 504: return "Gateway Timeout";
    case 505: return "HTTP Version Not Supported";
    default: return "";  // the phrase is optional
  }
}

/// Writes into room that is known to be enough.
class Cursor {
 public:
  explicit Cursor(char* at) noexcept : at_(at) {}

  Cursor& operator<<(std::string_view text) noexcept {
    at_ = std::ranges::copy(text, at_).out;
    return *this;
  }

  Cursor& operator<<(std::uint64_t number) noexcept {
    at_ = std::to_chars(at_, at_ + 20, number).ptr;
    return *this;
  }

  char* position() const noexcept { return at_; }

 private:
  char* at_;
};

/// More than a head's fixed parts ever take.
constexpr std::size_t fixed_room = 320;

}  // namespace

void Message::become_error(int code, std::string_view cause) {
  clear();
  status = code;
  media_type = "text/plain; charset=utf-8";
  body.append(std::to_string(status)).append(" ").append(reason_phrase(status));
  body.append(cause.empty() ? "" : ": ").append(cause).append("\n");
}

HeadWriter::HeadWriter(Duration idle_timeout) : keep_alive_fields_("Connection: keep-alive\r\n") {
  if (idle_timeout <= Duration::zero()) return;
  // Less than is enforced, so that a request sent at the last advertised moment is still in time.
  const auto seconds =
      std::chrono::floor<std::chrono::seconds>(idle_timeout - std::chrono::milliseconds(500));
  keep_alive_fields_ +=
      "Keep-Alive: timeout=" + std::to_string(std::max<long>(seconds.count(), 0)) + "\r\n";
}

void HeadWriter::write_start(int status, std::time_t now) {
  if (now != second_) date_ = format_http_date(now);
  Cursor out(head_.data());
  out << "HTTP/1.1 " << static_cast<std::uint64_t>(status) << " " << reason_phrase(status)
      << "\r\nDate: " << date_ << "\r\n";
  status_ = status;
  second_ = now;
  start_size_ = static_cast<std::size_t>(out.position() - head_.data());
}

std::string_view HeadWriter::write(const Message& message, Framing framing, bool keep_alive) {
  const std::size_t room = fixed_room + message.content_fields.size() + message.fields.size() +
                           message.media_type.size();
  if (head_.size() < room) head_.resize(room);
  if (const std::time_t now = std::time(nullptr); now != second_ || message.status != status_)
    write_start(message.status, now);

  Cursor out(head_.data() + start_size_);
  out << message.content_fields << message.fields;
  if (message.may_have_body()) {
    if (!message.media_type.empty()) out << "Content-Type: " << message.media_type << "\r\n";
    if (framing == Framing::length) out << "Content-Length: " << message.length() << "\r\n";
    if (framing == Framing::chunked) out << "Transfer-Encoding: chunked\r\n";
  }
  out << (keep_alive ? std::string_view(keep_alive_fields_) : "Connection: close\r\n") << "\r\n";
  return {head_.data(), out.position()};
}

}  // namespace tickheap::http::detail
