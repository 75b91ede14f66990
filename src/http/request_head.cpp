// What a request's head means: its request line, its target, and the fields that govern it.

#include <algorithm>

#include "http/request_parser.hpp"
#include "http/syntax.hpp"

namespace tickheap::http::detail {
namespace {

constexpr bool is_target_char(char c) noexcept { return c != ' ' && !is_control(c); }

/// Within a path's segment, and no escape.
constexpr bool is_plain(char c) noexcept { return c != '/' && c != '?' && c != '#' && c != '%'; }

constexpr std::size_t version_size = 8;

/// Whether it is something, a space, and HTTP with any version.
constexpr bool ends_with_version(std::string_view text) noexcept {
  if (text.size() <= version_size + 1) return false;
  text.remove_prefix(text.size() - version_size - 1);
  return text.starts_with(" HTTP/") && is_digit(text[6]) && text[7] == '.' && is_digit(text[8]);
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
  std::string_view target = line.substr(0, line.size() - 2);
  const std::string_view method = take_while(target, token_chars);
  if (!take_mark(target, ' ') || !ends_with_version(target))
    return refuse(400, "the request line must be METHOD TARGET HTTP/1.1");
  const std::string_view version = target.substr(target.size() - version_size);
  target.remove_suffix(version_size + 1);
  method_ = span_of(method);
  target_ = span_of(target);
  version_ = span_of(version);
  stage_ = Stage::header;
  if (target.size() > limits_.max_target) return refuse(414, "the target is too long");
  if (!std::ranges::all_of(target, is_target_char))
    return refuse(400, "the target may have no space or control character");
  if (version != "HTTP/1.1" && version != "HTTP/1.0")
    return refuse(505, "only HTTP/1.0 and 1.1 are spoken");
  if (std::ranges::any_of(method, [](char c) { return c >= 'a' && c <= 'z'; })) {
    return refuse(400, "the method must be in capitals");
  }
  return method != "CONNECT" || refuse(501, "this server is not a proxy");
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
  if (!rest.starts_with('/') && !read_origin(rest)) return false;

  const char* const start = rest.data();
  bool has_escapes = false;
  bool has_odd_segment = false;
  while (take_mark(rest, '/')) {
    const char* const segment = rest.data();
    for (take_while(rest, is_plain); take_mark(rest, '%'); take_while(rest, is_plain))
      has_escapes = true;
    request_.segments_.emplace_back(segment, rest.data());
    has_odd_segment = has_odd_segment || segment == rest.data() || *segment == '.';
  }
  request_.path_ = {start, rest.data()};
  if (request_.path_.empty()) {
    request_.path_ = "/";
    request_.segments_.push_back(request_.path_.substr(1));
    has_odd_segment = true;
  }
  has_plain_path_ = !has_escapes && !has_odd_segment;
  if (take_mark(rest, '?')) request_.query_ = take_until(rest, '#');
  return !has_escapes || decode_path();
}

/// Removes the scheme and the host of an absolute target.
bool RequestParser::read_origin(std::string_view& target) noexcept {
  if (!remove_scheme(target)) return refuse(400, "the target must start with / or http://");
  request_.host_ = target.substr(0, target.find_first_of("/?#"));
  target.remove_prefix(request_.host_.size());
  return (!request_.host_.empty() && is_authority(request_.host_)) ||
         refuse(400, "the target has a bad host");
}

bool RequestParser::decode_path() {
  decoded_path_.reserve(request_.path_.size());  // so that views of it stay valid
  for (std::string_view& segment : request_.segments_) {
    const std::size_t start = (decoded_path_ += '/').size();
    if (!append_percent_decoded(decoded_path_, segment))
      return refuse(400, "a % in the path must start an escape; write a real one as %25");
    segment = std::string_view(decoded_path_).substr(start);
    if (segment.contains('\0')) return refuse(400, "the path has a NUL");
  }
  request_.path_ = decoded_path_;
  return true;
}

}  // namespace tickheap::http::detail
