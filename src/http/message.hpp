#pragma once

#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>

#include "http/syntax.hpp"
#include "tickheap/loop/content.hpp"
#include "tickheap/loop/time.hpp"

namespace tickheap::http::detail {

/// A reply, before its framing is known. Its text has been checked already.
struct Message {
  int status = 200;
  bool close = false;
  std::string fields;               // whole lines
  std::string_view content_fields;  // more of them, kept alive by `content`
  std::string media_type;
  std::string body;
  ContentRange content;  // if set, instead of `body`

  /// Replaces it with a reply of the server's own, in plain text.
  void become_error(int code, std::string_view cause = {});

  bool may_have_body() const noexcept { return status != 204 && status != 304; }
  std::uint64_t length() const noexcept { return content.content ? content.length : body.size(); }

  void clear() noexcept {
    status = 200;
    close = false;
    recycle(fields);
    content_fields = {};
    media_type.clear();
    recycle(body);
    content = {};
  }
};

enum class Framing : std::uint8_t { length, chunked, until_close };

/// Writes the heads of replies. Each loop has one.
class HeadWriter {
 public:
  explicit HeadWriter(Duration idle_timeout);

  /// The result is valid until the next call.
  std::string_view write(const Message& message, Framing framing, bool keep_alive);

 private:
  void write_start(int status, std::time_t now);

  std::string keep_alive_fields_;
  std::string date_;
  std::string head_;
  // The status line and the date stay in `head_` for as long as they are right.
  int status_ = 0;
  std::time_t second_ = -1;
  std::size_t start_size_ = 0;
};

}  // namespace tickheap::http::detail
