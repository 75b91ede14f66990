// Framing: lines, limits and chunks. What the head means is in request_head.cpp.

#include "http/request_parser.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "http/syntax.hpp"

namespace tickheap::http::detail {
namespace {

constexpr std::size_t longest_chunk_line = 1024;
/// Room in the request line for the method and the version.
constexpr std::size_t around_target = 64;
constexpr std::string_view line_end = "\r\n";
constexpr const char* bad_line_end =
    "each line must end with CR LF, and have no other CR (with nc, use -C)";

bool remove_token(std::string_view& text) noexcept {
  return !take_while(text, token_chars).empty();
}

bool remove_quoted_string(std::string_view& text) noexcept {
  if (!take_mark(text, '"')) return false;
  while (!take_mark(text, '"')) {
    take_mark(text, '\\');
    if (text.empty()) return false;
    text.remove_prefix(1);
  }
  return true;
}

/// Any number of `;name` and `;name=value` (RFC 9112, section 7.1.1), with blanks around the marks.
bool are_chunk_extensions(std::string_view text) noexcept {
  const auto remove_mark = [&text](char mark) {
    std::string_view rest = text;
    take_while(rest, is_blank);
    if (!take_mark(rest, mark)) return false;
    take_while(rest, is_blank);
    text = rest;
    return true;
  };
  if (!is_field_value(text)) return false;
  while (remove_mark(';')) {
    if (!remove_token(text)) return false;
    if (remove_mark('=') && !remove_token(text) && !remove_quoted_string(text)) return false;
  }
  return text.empty();
}

}  // namespace

const llhttp_settings_t& RequestParser::callbacks() noexcept {
  static constexpr llhttp_settings_t settings = [] {
    constexpr auto self = [](llhttp_t* llhttp) {
      return static_cast<RequestParser*>(llhttp->data);
    };
    using Self = decltype(self);
    llhttp_settings_t made{};
    made.on_header_field = [](llhttp_t* llhttp, const char* at, std::size_t size) {
      Self()(llhttp)->fields_.back().name = Self()(llhttp)->span_of({at, size});
      return 0;
    };
    made.on_header_value = [](llhttp_t* llhttp, const char* at, std::size_t size) {
      // An empty value is reported only with the next line.
      if (size > 0)
        Self()(llhttp)->fields_.back().value = Self()(llhttp)->span_of(trim({at, size}));
      return 0;
    };
    made.on_headers_complete = [](llhttp_t* llhttp) {
      llhttp->upgrade = 0;  // an offer to upgrade is ignored, and the request served as it is
      return 0;
    };
    return made;
  }();
  return settings;
}

RequestParser::RequestParser(Request& request, const Limits& limits) noexcept
    : request_(request), limits_(limits) {
  llhttp_init(&llhttp_, HTTP_REQUEST, &callbacks());
  llhttp_.data = this;
  feed("GET / HTTP/1.1\r\n");
  before_fields_ = llhttp_;
}

void RequestParser::reset() noexcept {
  llhttp_ = before_fields_;
  stage_ = Stage::request_line;
  keep_alive_ = chunked_ = has_body_ = expects_continue_ = has_plain_path_ = false;
  announced_ = unfinished_ = 0;
  method_ = target_ = version_ = {};
  fields_.clear();
  for (std::string* text : {&head_, &tail_, &decoded_path_, &request_.body_}) recycle(*text);
  for (std::string_view* text : {&request_.method_, &request_.target_, &request_.version_,
                                 &request_.path_, &request_.query_, &request_.host_}) {
    *text = {};
  }
  request_.segments_.clear();
  request_.headers_.clear();
  request_.trailers_.clear();
}

RequestParser::Step RequestParser::parse(std::string_view& input) {
  if (stage_ <= Stage::header) return parse_head(input);
  while (!input.empty() && !complete()) {
    if (stage_ == Stage::data) {
      piece_ = input.substr(0, std::min<std::uint64_t>(data_left_, input.size()));
      input.remove_prefix(piece_.size());
      data_left_ -= piece_.size();
      if (data_left_ == 0) stage_ = chunked_ ? Stage::chunk_end : Stage::complete;
      return feed(piece_) ? Step::body : Step::refused;
    }
    if (!gather_line(input, tail_)) return Step::refused;
    if (line_.empty()) break;
    const Stage before = stage_;
    if (!take_line_of_body(line_)) return Step::refused;
    if (before != Stage::trailer) tail_.clear();
    if (before == Stage::chunk_size) break;  // so that the caller sees `announced` grow
  }
  return Step::more;
}

RequestParser::Step RequestParser::parse_head(std::string_view& input) {
  if (head_.empty() && !input.empty() && !is_token_char(input.front())) {
    refuse(400, "this is not an HTTP request; if it is TLS, this port does not speak it");
    return Step::refused;
  }
  while (gather_line(input, head_)) {
    if (line_.empty()) return Step::more;
    if (stage_ == Stage::header && line_.size() == line_end.size())
      return end_head(line_) ? Step::head : Step::refused;
    if (!(stage_ == Stage::header ? take_field(line_) : take_request_line(line_))) break;
  }
  return Step::refused;
}

inline bool RequestParser::gather_line(std::string_view& input, std::string& buffer) {
  const std::size_t newline = input.starts_with(line_end) ? 1 : input.find('\n');
  const bool ends_line = newline != std::string_view::npos;
  const std::string_view part(input.data(), ends_line ? newline + 1 : input.size());
  if (!fits(buffer.size() + part.size())) return false;
  input.remove_prefix(part.size());
  line_start_ = buffer.size() - unfinished_;
  buffer.append(part);
  if (!ends_line) {
    unfinished_ += part.size();
    line_ = {};
    return true;
  }
  // Reading the copy would have to wait for it to land.
  line_ = std::exchange(unfinished_, 0) == 0 ? part : std::string_view(buffer).substr(line_start_);
  return line_.ends_with(line_end) || refuse(400, bad_line_end);
}

inline bool RequestParser::fits(std::size_t size) noexcept {
  switch (stage_) {
    case Stage::request_line:
      return size <= limits_.max_target + around_target || refuse(414, "the target is too long");
    case Stage::header: return size <= limits_.max_head || refuse(431, "the head is too large");
    case Stage::trailer:
      return size <= limits_.max_head || refuse(431, "the trailers are too large");
    case Stage::chunk_end:
      return size <= line_end.size() || refuse(400, "a chunk is longer than its size");
    default: return size <= longest_chunk_line || refuse(400, "a chunk's size line is too long");
  }
}

bool RequestParser::take_line_of_body(std::string_view line) {
  switch (stage_) {
    case Stage::trailer: return line == line_end ? end_trailers(line) : take_field(line);
    case Stage::chunk_size: return take_chunk_size(line);
    default: stage_ = Stage::chunk_size; return feed(line);
  }
}

bool RequestParser::take_field(std::string_view line) {
  if (line.find('\r') != line.size() - line_end.size()) return refuse(400, bad_line_end);
  if (is_blank(line.front())) return refuse(400, "a field may not be folded over lines");
  if (line.front() == ':') return refuse(400, "a field has no name");
  if (fields_.size() == limits_.max_fields) return refuse(431, "there are too many fields");
  fields_.emplace_back();
  // Room for publishing it, which then cannot fail.
  (stage_ == Stage::header ? request_.headers_ : request_.trailers_).reserve(fields_.capacity());
  // llhttp does not allow a tab after the values that it reads itself.
  const std::string_view field = trim(line.substr(0, line.size() - line_end.size()));
  if (field.size() + line_end.size() == line.size()) return feed(line);
  return feed(field) && feed(line.substr(line.size() - line_end.size()));
}

bool RequestParser::end_head(std::string_view line) {
  publish_head();
  if (!check_fields() || !read_target() || !feed(line)) return false;
  if (chunked_ != ((llhttp_.flags & F_CHUNKED) != 0)) return refuse(400, "bad Transfer-Encoding");
  announced_ = data_left_ = chunked_ ? 0 : llhttp_.content_length;
  has_body_ = chunked_ || announced_ > 0;
  expects_continue_ = expects_continue_ && has_body_;
  fields_.clear();
  stage_ = chunked_ ? Stage::chunk_size : Stage::data;
  if (!has_body_) stage_ = Stage::complete;
  return true;
}

bool RequestParser::take_chunk_size(std::string_view line) noexcept {
  const std::size_t digits = line.find_first_not_of("0123456789abcdefABCDEF");
  const std::string_view extensions = line.substr(digits, line.size() - digits - line_end.size());
  if (digits == 0 || !are_chunk_extensions(extensions))
    return refuse(400, "a chunk's size line is malformed");
  // Extensions mean nothing to us, and llhttp 8 misreads quoted ones.
  if (!feed(line.substr(0, digits)) || !feed(line_end)) return false;
  data_left_ = llhttp_.content_length;
  announced_ += std::min(data_left_, std::numeric_limits<std::uint64_t>::max() - announced_);
  stage_ = data_left_ > 0 ? Stage::data : Stage::trailer;
  return true;
}

bool RequestParser::end_trailers(std::string_view line) {
  publish_fields(tail_, request_.trailers_);
  if (request_.trailer("Content-Length") || request_.trailer("Transfer-Encoding")) {
    return refuse(400, "a trailer may not change the framing");
  }
  stage_ = Stage::complete;
  return feed(line);
}

void RequestParser::publish_head() noexcept {
  if (stage_ > Stage::header) return;
  request_.method_ = method_.in(head_);
  request_.target_ = target_.in(head_);
  request_.version_ = version_.in(head_);
  publish_fields(head_, request_.headers_);
}

void RequestParser::publish_fields(const std::string& buffer, std::vector<Field>& fields) noexcept {
  fields.clear();
  for (const FieldSpans& field : fields_)
    fields.push_back({field.name.in(buffer), field.value.in(buffer)});
}

RequestParser::Span RequestParser::span_of(std::string_view text) const noexcept {
  const auto in_line = static_cast<std::size_t>(text.data() - line_.data());
  return {static_cast<std::uint32_t>(line_start_ + in_line),
          static_cast<std::uint32_t>(text.size())};
}

bool RequestParser::feed(std::string_view bytes) noexcept {
  const llhttp_errno_t error = llhttp_execute(&llhttp_, bytes.data(), bytes.size());
  if (error == HPE_OK) return true;
  return refuse(400, llhttp_get_error_reason(&llhttp_));
}

bool RequestParser::refuse(int status, const char* cause) noexcept {
  refusal_ = {status, cause};
  return false;
}

}  // namespace tickheap::http::detail
