#pragma once

#include <memory>

#include "tickheap/function.hpp"
#include "tickheap/http/request.hpp"

namespace tickheap::http {

class Response;

/// A reply that is still to be made. Move it to any thread, fill in `response()`, and `send`. If it
/// is dropped unsent, the client gets a 500. It is harmless once the client or the server has gone.
class [[nodiscard]] Reply {
 public:
  Reply() = default;
  Reply(Reply&&) noexcept = default;
  Reply& operator=(Reply&& other) noexcept;
  ~Reply();

  /// Pre, for all of these: not yet sent or moved from.
  const Request& request() const noexcept;
  Response& response() const noexcept;
  void send();

  /// Whether the handler has overrun, or the client has left.
  bool cancelled() const noexcept;
  /// Calls `callback` once, on the loop's thread, if that happens or has happened.
  void on_cancel(Callback callback);

 private:
  friend class Response;

  explicit Reply(std::shared_ptr<detail::Exchange> exchange) noexcept
      : exchange_(std::move(exchange)) {}

  std::shared_ptr<detail::Exchange> exchange_;
};

}  // namespace tickheap::http
