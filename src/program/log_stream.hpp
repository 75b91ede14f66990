#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <spdlog/logger.h>

namespace tickheap::program {

/// A logger with a thread of its own, behind a bounded queue. It never makes its caller wait: what
/// a slow or full destination cannot take is dropped, and counted. At the end, the destination has
/// half a second to take what is queued. Any thread.
class LogStream {
 public:
  /// Writes to a descriptor that stays open.
  LogStream(int fd, const char* pattern);
  /// Appends to a file. Throws `std::system_error` if it cannot be opened.
  LogStream(const std::string& path, const char* pattern);
  LogStream(const LogStream&) = delete;
  LogStream& operator=(const LogStream&) = delete;

  spdlog::logger* operator->() const noexcept { return logger_.get(); }
  std::uint64_t dropped() const;

  /// Opens the file by name again, after it has been rotated. If it throws, the old one stays in
  /// use.
  void reopen();

 private:
  class Sink;
  class Queue;

  LogStream(std::shared_ptr<Sink> sink, const char* pattern);

  std::shared_ptr<Sink> sink_;
  std::shared_ptr<Queue> queue_;
  std::unique_ptr<spdlog::logger> logger_;
};

enum class Quoting : std::uint8_t {
  none,      ///< in a sentence: only control characters are escaped
  combined,  ///< between quotes: so are quotes, backslashes and all that is not ASCII
  json,      ///< likewise, as JSON; each byte becomes the code point with its value
};

/// Text from outside, in a form that cannot end a line or a field, or steer a terminal. It is
/// cut at 1 KiB, which bounds the queue's memory.
std::string escaped(std::string_view text, Quoting quoting = Quoting::none);

}  // namespace tickheap::program
