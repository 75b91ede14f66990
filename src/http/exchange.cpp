#include "http/exchange.hpp"

#include "http/context.hpp"
#include "http/session.hpp"
#include "loop/errors.hpp"

namespace tickheap::http::detail {

using tickheap::detail::describe_current_exception;

Exchange::Exchange(Context& owner)
    : context(owner),
      parser(request, owner.options.limits),
      loop_(owner.loop),
      mailbox_(owner.loop.mailbox()),
      stream_limit_(owner.options.limits.max_buffered) {}

void Exchange::begin(Session& owner, TimePoint now, TimePoint first_byte_by) noexcept {
  session = &owner;
  progress = {};
  progress.started = now;
  progress.first_byte_by = first_byte_by;
}

void Exchange::detach() noexcept {
  session = nullptr;
  if (progress.handler_started && !progress.handler_finished) {
    cancelled_ = true;
    stop_.request_stop();
    call_safely(std::exchange(on_cancel_, nullptr));
  }
  on_cancel_ = nullptr;
  if (task_is_running_ && progress.handler_finished && parser.complete()) {
    context.finishing.insert(shared_from_this());
  } else {
    cancel_task();
  }
  if (progress.streaming) call_safely(stream->exchange_waiter(nullptr));
}

void Exchange::recycle() noexcept {
  parser.reset();
  message.clear();
  response.has_type_field_ = false;
  route = nullptr;
  body_taken_ = false;
  peer_.reset();
  if (stop_.stop_possible()) stop_ = std::stop_source(std::nostopstate);
}

Exchange::Outcome Exchange::start_handler() {
  progress.handler_started = true;
  try {
    return call_handler();
  } catch (...) {
    context.warn(request, describe_current_exception());
    return Outcome::failed;
  }
}

Exchange::Outcome Exchange::call_handler() {
  if (route->handler.coroutine) {
    task_ = route->handler.coroutine(request, response);
    const auto on_done = [this] {
      post([](Exchange& self) {
        if (!self.task_is_running_) return;
        const Outcome outcome = self.finish_task();
        if (self.session != nullptr) self.session->handler_ended(outcome);
        self.context.finishing.erase(self.shared_from_this());
      });
    };
    if (task_.start(on_done)) return finish_task();
    task_is_running_ = true;
    prepare_for_other_threads();
    return Outcome::pending;
  }

  if (route->options.blocking) {
    pool_work_ = [this] { route->handler.plain(request, response); };
  } else {
    route->handler.plain(request, response);
  }
  if (!pool_work_)
    return taken_over_.load(std::memory_order_relaxed) ? Outcome::pending : Outcome::replied;

  prepare_for_other_threads();
  const bool queued =
      context.pool.submit([self = shared_from_this(), work = std::move(pool_work_)] {
        if (self->cancelled()) return;
        try {
          work();
          if (!self->taken_over_) self->post_reply();
        } catch (...) {
          self->post_failure(describe_current_exception());
        }
      });
  return queued ? Outcome::pending : Outcome::overloaded;
}

void Exchange::cancel_task() noexcept {
  task_is_running_ = false;
  task_ = {};
}

Exchange::Outcome Exchange::finish_task() {
  task_is_running_ = false;
  try {
    Task<> finished = std::move(task_);
    finished.result();
    return taken_over_ ? Outcome::pending : Outcome::replied;
  } catch (...) {
    context.warn(request, describe_current_exception());
    return Outcome::failed;
  }
}

void Exchange::continue_in_pool(Function<void()> work) { pool_work_ = std::move(work); }

void Exchange::append_body(std::string_view piece) {
  if (!route->uses_body) return;
  if (std::exchange(body_taken_, false)) request.body_.clear();
  request.body_.append(piece);
}

void Exchange::resume_reader() {
  if (reader) std::exchange(reader, nullptr).resume();
}

std::string_view Exchange::take_body() noexcept {
  return std::exchange(body_taken_, true) ? std::string_view() : request.body_;
}

// These two are made on demand, since most handlers want neither. That can be done only on the
// loop's thread, so both are made before any other thread can ask.
void Exchange::prepare_for_other_threads() {
  if (left_the_loop_) return;
  peer();
  stop_token();
  param_names_ = route->param_names;
  left_the_loop_ = true;
}

const Endpoint& Exchange::peer() {
  if (!peer_) peer_ = session != nullptr ? session->peer_address() : Endpoint();
  return *peer_;
}

std::stop_token Exchange::stop_token() {
  if (!stop_.stop_possible()) stop_ = std::stop_source();
  return stop_.get_token();
}

void Exchange::take_over() {
  prepare_for_other_threads();
  taken_over_ = true;
}

void Exchange::open_stream(bool events) {
  if (stream) throw std::logic_error("the reply is already a stream");
  take_over();
  is_event_stream = events;
  stream = std::make_unique<StreamBuffer>(stream_limit_, stop_token());
  post_pump();
}

void Exchange::pump_stream() {
  if (session != nullptr) session->send_stream();
  if (stream->is_ready()) call_safely(stream->exchange_waiter(nullptr));
}

template <class Work>
void Exchange::post(Work work) {
  mailbox_->post([self = shared_from_this(), work = std::move(work)]() mutable { work(*self); });
}

void Exchange::post_reply() {
  post([](Exchange& self) {
    if (self.session != nullptr) self.session->handler_ended(Outcome::replied);
  });
}

void Exchange::post_failure(std::string cause) {
  post([cause = std::move(cause)](Exchange& self) {
    self.context.warn(self.request, cause);
    if (self.session != nullptr) self.session->handler_ended(Outcome::failed);
  });
}

void Exchange::post_pump() {
  if (pump_posted_.exchange(true)) return;
  post([](Exchange& self) {
    self.pump_posted_ = false;
    self.pump_stream();
  });
}

void Exchange::on_cancel(Callback callback) {
  post([callback = std::move(callback)](Exchange& self) mutable {
    if (self.cancelled()) self.call_safely(callback);
    if (self.session != nullptr) self.on_cancel_ = std::move(callback);
  });
}

void Exchange::call_safely(const Callback& callback) noexcept {
  try {
    if (callback) callback();
  } catch (...) {
    context.warn(request, describe_current_exception());
  }
}

}  // namespace tickheap::http::detail
