// What a request's head means: its request line, its target, and the fields that govern it.

#include <algorithm>

#include "http/request_parser.hpp"
#include "http/syntax.hpp"

namespace tickheap::http::detail {
namespace {

constexpr bool is_ascii(char c) noexcept { return static_cast<unsigned char>(c) < 0x80; }

constexpr bool is_version(std::string_view text) noexcept {
  return text.size() == 8 && text.starts_with("HTTP/") && is_digit(text[5]) && text[6] == '.' &&
         is_digit(text[7]);
}

bool lists_word(std::string_view list, std::string_view word) noexcept {
  while (!list.empty()) {
    if (equal_ignoring_case(trim(take_until(list, ',')), word)) return true;
  }
  return false;
}

/// Removes `http://` or `https://`, in any letter case.
bool remove_scheme(std::string_view& target) noexcept {
  const std::string_view scheme = take_until(target, ':');
  if (!equal_ignoring_case(scheme, "http") && !equal_ignoring_case(scheme, "https")) return false;
  if (!target.starts_with("//")) return false;
  target.remove_prefix(2);
  return true;
}

}  // namespace

bool RequestParser::take_request_line(std::string_view line) {
  std::string_view version = line.substr(0, line.size() - 2);
  const std::string_view method = take_until(version, ' ');
  const std::string_view target = take_until(version, ' ');
  if (!is_token(method) || target.empty() || !is_version(version)) {
    return refuse(400,
                  "the request line must be METHOD TARGET HTTP/1.1, with no space in the target");
  }
  method_ = span_of(method);
  target_ = span_of(target);
  version_ = span_of(version);
  stage_ = Stage::header;
  if (target.size() > limits_.max_target) return refuse(414, "the target is too long");
  if (version != "HTTP/1.1" && version != "HTTP/1.0")
    return refuse(505, "only HTTP/1.0 and 1.1 are spoken");
  if (std::ranges::any_of(method, [](char c) { return c >= 'a' && c <= 'z'; })) {
    return refuse(400, "the method must be in capitals");
  }
  if (method == "CONNECT") return refuse(501, "this server is not a proxy");
  // Versions of llhttp know different methods, and none changes the framing. The router judges it.
  if (method != "GET") {
    if (!feed("GET")) return false;
    line.remove_prefix(method.size());
  }
  if (std::ranges::all_of(target, is_ascii)) return feed(line);

  // Some clients send other scripts unescaped, which llhttp would refuse.
  std::string escaped;
  append_percent_encoded(escaped, line, is_ascii);
  return feed(escaped);
}

bool RequestParser::check_fields() noexcept {
  const bool is_1_0 = request_.version_.back() == '0';
  unsigned hosts = 0;
  bool close = false;
  for (const auto& [name, value] : request_.headers_) {
    if (equal_ignoring_case(name, "Host")) {
      ++hosts;
      request_.host_ = value;
    } else if (equal_ignoring_case(name, "Transfer-Encoding")) {
      const std::string_view last = trim(value.substr(value.rfind(',') + 1));
      if (is_1_0 || chunked_ || !equal_ignoring_case(last, "chunked")) {
        return refuse(400, "Transfer-Encoding must be given once, as chunked, in HTTP/1.1");
      }
      if (last.size() != value.size())
        return refuse(501, "the only transfer coding known is chunked");
      chunked_ = true;
    } else if (equal_ignoring_case(name, "Connection")) {
      close = close || lists_word(value, "close");
      keep_alive_ = keep_alive_ || lists_word(value, "keep-alive");
    } else if (equal_ignoring_case(name, "Expect") && !is_1_0) {
      if (!equal_ignoring_case(value, "100-continue"))
        return refuse(417, "the expectation is not known");
      expects_continue_ = true;
    }
  }
  keep_alive_ = (keep_alive_ || !is_1_0) && !close;
  if (chunked_ && request_.header("Content-Length")) {
    return refuse(400, "Content-Length and Transfer-Encoding may not be given together");
  }
  if (hosts > 1 || (hosts == 0 && !is_1_0))
    return refuse(400, "there must be exactly one Host field");
  return is_authority(request_.host_) || refuse(400, "the Host field is not a host");
}

bool RequestParser::read_target() {
  std::string_view rest = request_.target_;
  if (rest == "*") {
    request_.path_ = rest;
    return request_.method_ == "OPTIONS" || refuse(400, "only OPTIONS may have the target *");
  }
  rest = take_until(rest, '#');
  std::string_view path = take_until(rest, '?');
  request_.query_ = rest;
  if (path.starts_with('/')) return read_path(path);

  if (!remove_scheme(path)) return refuse(400, "the target must start with / or http://");
  request_.host_ = path.substr(0, path.find('/'));
  path.remove_prefix(request_.host_.size());
  if (request_.host_.empty() || !is_authority(request_.host_))
    return refuse(400, "the target has a bad host");
  return read_path(path.empty() ? "/" : path);
}

bool RequestParser::read_path(std::string_view raw) {
  const bool has_escapes = raw.find('%') != std::string_view::npos;
  if (has_escapes) decoded_path_.reserve(raw.size());  // so that views of it stay valid
  for (std::size_t start = 1; start <= raw.size();) {
    std::string_view segment = raw.substr(start, raw.find('/', start) - start);
    start += segment.size() + 1;
    if (has_escapes) {
      const std::size_t decoded_start = (decoded_path_ += '/').size();
      if (!append_percent_decoded(decoded_path_, segment)) {
        return refuse(400, "a % in the path must start an escape; write a real one as %25");
      }
      segment = std::string_view(decoded_path_).substr(decoded_start);
      if (segment.find('\0') != std::string_view::npos) return refuse(400, "the path has a NUL");
    }
    request_.segments_.push_back(segment);
  }
  request_.path_ = has_escapes ? decoded_path_ : raw;
  return true;
}

}  // namespace tickheap::http::detail
