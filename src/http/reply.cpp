#include "tickheap/http/reply.hpp"

#include <cassert>

#include "http/exchange.hpp"

namespace tickheap::http {

Reply& Reply::operator=(Reply&& other) noexcept {
  const Reply old(std::exchange(exchange_, std::move(other.exchange_)));
  return *this;
}

Reply::~Reply() {
  if (exchange_ && !exchange_->stream && !cancelled())
    exchange_->post_failure("a deferred reply was dropped unsent");
}

const Request& Reply::request() const noexcept { return exchange_->request; }
Response& Reply::response() const noexcept { return exchange_->response; }

void Reply::send() {
  assert(exchange_ && "the reply has been sent");
  if (!exchange_->stream) exchange_->post_reply();
  exchange_.reset();
}

bool Reply::cancelled() const noexcept { return exchange_->cancelled(); }
void Reply::on_cancel(Callback callback) { exchange_->on_cancel(std::move(callback)); }

}  // namespace tickheap::http
