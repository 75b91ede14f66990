#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "tickheap/loop/endpoint.hpp"
#include "tickheap/loop/event_loop.hpp"

namespace tickheap::http {

namespace detail {
class Exchange;
class RequestParser;
class Router;
}  // namespace detail

struct Field {
  std::string_view name;
  std::string_view value;
};

/// A request. It, and the views that it gives, last until the handler ends and any `Reply` or
/// `Stream` is gone. It does not change once its handler has been called (unless the body is
/// streamed), so the thread that is making the reply may read it.
class Request {
 public:
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  std::string_view method() const noexcept { return method_; }
  /// As sent: not decoded, and with the query.
  std::string_view target() const noexcept { return target_; }
  /// Percent-decoded.
  std::string_view path() const noexcept { return path_; }
  /// What follows the `?`, not decoded.
  std::string_view query_string() const noexcept { return query_; }
  /// From an absolute target, or else from `Host`.
  std::string_view host() const noexcept { return host_; }
  /// "HTTP/1.1" or "HTTP/1.0".
  std::string_view version() const noexcept { return version_; }

  /// The decoded value of the route's `:name` or `*name`. Throws `std::out_of_range` if it has
  /// none.
  std::string param(std::string_view name) const;
  /// The first query value with this name, decoded.
  std::optional<std::string> query(std::string_view name) const;

  /// The first field with this name, in any letter case.
  std::optional<std::string_view> header(std::string_view name) const noexcept;
  std::optional<std::string_view> trailer(std::string_view name) const noexcept;
  std::span<const Field> headers() const noexcept { return headers_; }

  /// The whole body. Not for a route with `stream_body`.
  const std::string& body() const noexcept { return body_; }

  class [[nodiscard]] BodyRead {
   public:
    explicit BodyRead(detail::Exchange& exchange) noexcept : exchange_(exchange) {}
    BodyRead(const BodyRead& other) noexcept : exchange_(other.exchange_) {}
    ~BodyRead();

    bool await_ready() const noexcept;
    void await_suspend(std::coroutine_handle<> awaiter);
    std::string_view await_resume() noexcept;

   private:
    detail::Exchange& exchange_;
    bool waiting_ = false;
  };

  /// `co_await` gives the next piece of the body, valid until the next `read`; empty at the end.
  /// With `stream_body`, the client is held back while the handler is not reading.
  BodyRead read() const noexcept { return BodyRead(exchange_); }

  /// When the client gets a 503 if the reply has not begun.
  TimePoint deadline() const noexcept { return deadline_; }
  /// Stopped, on the loop's thread, if the handler overruns or its client leaves.
  std::stop_token stop_token() const;

  Endpoint peer() const;
  /// The loop that serves this request. Another thread may only `post` to it, and only while the
  /// server exists.
  EventLoop& loop() const noexcept;

 private:
  friend class detail::Exchange;
  friend class detail::RequestParser;
  friend class detail::Router;

  explicit Request(detail::Exchange& exchange) noexcept : exchange_(exchange) {}

  detail::Exchange& exchange_;
  std::string_view method_;
  std::string_view target_;
  std::string_view path_;
  std::string_view query_;
  std::string_view host_;
  std::string_view version_;
  std::vector<std::string_view> segments_;  // of `path_`, split before decoding
  std::vector<Field> headers_;
  std::vector<Field> trailers_;
  std::vector<Field> params_;
  std::string body_;
  TimePoint deadline_ = never;
};

}  // namespace tickheap::http
