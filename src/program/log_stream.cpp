#include "program/log_stream.hpp"

#include <fcntl.h>
#include <poll.h>

#include <atomic>
#include <mutex>
#include <semaphore>
#include <tuple>

#include <spdlog/async.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>

#include "http/syntax.hpp"
#include "loop/errors.hpp"
#include "tickheap/loop/unique_fd.hpp"

namespace tickheap::program {
namespace {

constexpr std::size_t queued_lines = 4096;

UniqueFd open_for_appending(const std::string& path) {
  const std::string problem = "cannot open the log '" + path + "'";
  // Opening a pipe that has no reader must fail, not wait. Writes may wait: they have their own
  // thread.
  UniqueFd file(detail::checked(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0640), problem.c_str()));
  detail::checked(::fcntl(file.get(), F_SETFL, O_APPEND), problem.c_str());
  return file;
}

}  // namespace

/// spdlog's own sinks do not report a failed write to a standard stream, and we must count those.
class LogStream::Sink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit Sink(int fd) : fd_(fd) {}
  explicit Sink(std::string path)
      : path_(std::move(path)), file_(open_for_appending(path_)), fd_(file_.get()) {}

  void reopen() const {
    if (file_)
      detail::checked(::dup3(open_for_appending(path_).get(), fd_, O_CLOEXEC),
                      "cannot reopen the log");
  }

  void log_if_ready(const spdlog::details::log_msg& message) {
    pollfd request{fd_, POLLOUT, 0};
    if (::poll(&request, 1, 0) == 1) return log(message);
    ++failed;
  }

  std::atomic<std::uint64_t> failed{0};
  std::binary_semaphore flushed{0};

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    if (::write(fd_, line.data(), line.size()) != static_cast<long>(line.size())) ++failed;
  }

  void flush_() override { flushed.release(); }

  std::string path_;
  UniqueFd file_;
  int fd_;
};

/// Hands lines to the thread, which starts with the first of them. Until a process has a second
/// thread, the kernel and the C library leave the locked instructions out of each system call.
class LogStream::Queue final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit Queue(std::shared_ptr<Sink> destination)
      : sink_(std::move(destination)),
        writer_(std::make_shared<spdlog::async_logger>("", sink_, std::weak_ptr<Pool>())) {}

  // Destroying the pool waits for its thread, so one that is stuck in a write is left behind.
  ~Queue() override {
    if (!pool_) return;
    pool_->post_flush(auto(writer_), overrun_oldest);
    if (!sink_->flushed.try_acquire_for(std::chrono::milliseconds(500)))
      std::ignore = pool_.release();
  }

  std::uint64_t overrun() {
    const std::scoped_lock lock(mutex_);
    return pool_ ? pool_->overrun_counter() : 0;
  }

 private:
  using Pool = spdlog::details::thread_pool;
  static constexpr auto overrun_oldest = spdlog::async_overflow_policy::overrun_oldest;

  void sink_it_(const spdlog::details::log_msg& message) override {
    try {
      if (!pool_) pool_ = std::make_unique<Pool>(queued_lines, 1);
    } catch (const std::exception&) {  // the line may well be about the same shortage
      return sink_->log_if_ready(message);
    }
    pool_->post_log(auto(writer_), message, overrun_oldest);
  }

  void flush_() override {}

  std::shared_ptr<Sink> sink_;
  std::shared_ptr<spdlog::async_logger> writer_;
  std::unique_ptr<Pool> pool_;
};

LogStream::LogStream(int fd, const char* pattern)
    : LogStream(std::make_shared<Sink>(fd), pattern) {}
LogStream::LogStream(const std::string& path, const char* pattern)
    : LogStream(std::make_shared<Sink>(path), pattern) {}

LogStream::LogStream(std::shared_ptr<Sink> sink, const char* pattern)
    : sink_(std::move(sink)),
      queue_(std::make_shared<Queue>(sink_)),
      logger_(std::make_unique<spdlog::logger>("", queue_)) {
  sink_->set_formatter(
      std::make_unique<spdlog::pattern_formatter>(pattern, spdlog::pattern_time_type::utc));
  logger_->set_error_handler([this](const std::string&) { ++sink_->failed; });
}

std::uint64_t LogStream::dropped() const { return queue_->overrun() + sink_->failed; }
void LogStream::reopen() { sink_->reopen(); }

std::string escaped(std::string_view text, Quoting quoting) {
  constexpr std::size_t longest = 1024;
  if (text.size() > longest) return escaped(text.substr(0, longest), quoting) + "...";
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    // UTF-8 writes the second set of control characters as C2 80 to C2 9F.
    const bool is_c1 = byte >= 0x80 && byte < 0xa0 && i > 0 && text[i - 1] == '\xc2';
    const bool breaks_quotes = byte >= 0x80 || byte == '"' || byte == '\\';
    if (!http::detail::is_control(text[i]) && !is_c1 &&
        (!breaks_quotes || quoting == Quoting::none)) {
      out += text[i];
    } else {
      out += fmt::format("{}{:02x}", quoting == Quoting::json ? "\\u00" : "\\x", byte);
    }
  }
  return out;
}

}  // namespace tickheap::program
