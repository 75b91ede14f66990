#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <llhttp.h>

#include "tickheap/http/options.hpp"

namespace tickheap::http::detail {

/// Why a request cannot be served.
struct Refusal {
  int status = 0;
  const char* cause = "";
};

/// Reads one request, through llhttp.
///
/// llhttp is given whole lines, each after checks of our own. That makes the verdict independent of
/// how the input was split, and makes llhttp 8 as strict as llhttp 9. It starts after the request
/// line, which has no say in framing, and in which it would refuse what we accept: methods that its
/// version does not know, and other scripts that a client has not escaped.
class RequestParser {
 public:
  enum class Step : std::uint8_t { more, head, body, refused };

  RequestParser(Request& request, const Limits& limits) noexcept;
  RequestParser(const RequestParser&) = delete;
  RequestParser& operator=(const RequestParser&) = delete;

  /// Makes ready for the next request, and empties this one.
  void reset() noexcept;

  /// Uses input up to the end of the head, of a piece of the body, or of the request.
  Step parse(std::string_view& input);

  bool complete() const noexcept { return stage_ == Stage::complete; }
  /// After `body`: the piece, within the input.
  std::string_view piece() const noexcept { return piece_; }
  /// After `refused`.
  Refusal refusal() const noexcept { return refusal_; }

  // After `head`.
  bool keep_alive() const noexcept { return keep_alive_; }
  bool has_body() const noexcept { return has_body_; }
  bool expects_continue() const noexcept { return expects_continue_; }
  /// Whether the path has no escape, and no segment that is empty or starts with a dot.
  bool has_plain_path() const noexcept { return has_plain_path_; }
  /// The least that the body will be: its length, or its chunks so far.
  std::uint64_t announced() const noexcept { return announced_; }

  /// Makes what there is of the head readable through the request, for a log.
  void publish_head() noexcept;

 private:
  enum class Stage : std::uint8_t {
    request_line,
    header,
    data,
    chunk_size,
    chunk_end,
    trailer,
    complete
  };

  /// Where a piece of text is in its buffer, which may still move.
  struct Span {
    std::uint32_t start = 0;
    std::uint32_t size = 0;

    std::string_view in(const std::string& buffer) const noexcept {
      return {buffer.data() + start, size};
    }
  };
  struct FieldSpans {
    Span name;
    Span value;
  };

  static const llhttp_settings_t& callbacks() noexcept;

  /// Where `text`, a part of `line_`, is kept.
  Span span_of(std::string_view text) const noexcept;
  [[gnu::cold]] bool refuse(int status, const char* cause) noexcept;
  bool feed(std::string_view bytes) noexcept;
  Step parse_head(std::string_view& input);
  /// Moves input to `buffer`, up to the end of a line. `line_` is empty if that has not come yet.
  bool gather_line(std::string_view& input, std::string& buffer);
  bool fits(std::size_t size) noexcept;
  bool take_line_of_body(std::string_view line);
  bool take_request_line(std::string_view line);
  bool take_field(std::string_view line);
  bool take_chunk_size(std::string_view line) noexcept;
  bool end_head(std::string_view line);
  bool end_trailers(std::string_view line);
  bool check_fields() noexcept;
  bool read_target();
  bool read_origin(std::string_view& target) noexcept;
  bool decode_path();
  void publish_fields(const std::string& buffer, std::vector<Field>& fields) noexcept;

  Request& request_;
  const Limits& limits_;
  llhttp_t llhttp_{};
  llhttp_t before_fields_{};  // as a request line leaves it
  Stage stage_ = Stage::request_line;
  bool keep_alive_ = false;
  bool chunked_ = false;
  bool has_body_ = false;
  bool expects_continue_ = false;
  bool has_plain_path_ = false;
  std::uint64_t announced_ = 0;
  std::uint64_t data_left_ = 0;
  std::string head_;
  std::string tail_;            // the current chunk line, or all the trailers
  std::string_view line_;       // the one being read, in the input if it came whole
  std::size_t line_start_ = 0;  // of its copy, in `head_` or `tail_`
  std::size_t unfinished_ = 0;  // bytes of a line whose end has not come
  std::string decoded_path_;
  Span method_;
  Span target_;
  Span version_;
  std::vector<FieldSpans> fields_;
  std::string_view piece_;
  Refusal refusal_;
};

}  // namespace tickheap::http::detail
