// A connection has two deadlines on one timer: the timeout that its owner sets, and the next look
// at how delivery is going.
//
// Delivery has to be sampled. Linux reports a socket writable only when a third of its buffer is
// free, which a healthy slow reader can take minutes to reach, and reports nothing at all about the
// last megabytes of a reply once the kernel holds them.

#include <sys/ioctl.h>

#include <algorithm>

#include "loop/tcp_shard.hpp"
#include "tickheap/loop/tcp_connection.hpp"

namespace tickheap {
namespace {

using std::chrono::milliseconds;

constexpr int looks_per_timeout = 16;

/// Output this small leaves at once, so the time of its write will do as the time of its delivery.
constexpr std::uint64_t prompt_output = std::uint64_t{14} << 10;

/// The kernel's ages count in jiffies, which are at most this long.
constexpr milliseconds jiffy{10};

Duration look_interval(Duration timeout) {
  const Duration interval =
      timeout > Duration::zero() ? timeout / looks_per_timeout : milliseconds(2000);
  return std::max<Duration>(interval, milliseconds(1));
}

/// Every reply is followed by a look, and a wake-up of its own would cost as much as the request
/// did. So looks come up to a few milliseconds early, together.
TimePoint next_look(TimePoint now, Duration interval) {
  const Duration slack = std::min<Duration>(interval / 2, milliseconds(4));
  return deadline_on(std::chrono::steady_clock(),
                     with_slack(saturating_add(now, interval - slack), slack));
}

}  // namespace

void TcpConnection::set_timeout(Duration timeout, Restart restart, TimePoint since) {
  if (state_ == State::flushing || state_ == State::closed) return;
  timeout_ = timeout;
  restart_ = restart;
  since_ = since;
  if (dispatching_) return;
  update_timer();
  if (has_output()) request_service();  // it may be in the lane, where it can no longer wait
}

bool TcpConnection::peer_is_receiving() const noexcept { return buffers_ && buffers_->backlog; }

TimePoint TcpConnection::timeout_deadline() const noexcept {
  const bool suspended = restart_ != Restart::none && (has_output() || peer_is_receiving());
  return suspended ? never : timeout_end(since_, timeout_);
}

void TcpConnection::note_output() {
  const TimePoint now = steady_now();
  if (restart_ != Restart::none) since_ = now;
  if (look_at_ == never) look_at_ = next_look(now, look_interval(shard_.options().write_timeout));
}

void TcpConnection::update_timer() {
  if (state_ == State::closed) return;
  const TimePoint deadline = std::min(timeout_deadline(), look_at_);
  if (deadline == never) {
    timer_.cancel();
  } else if (!timer_.adjust(deadline)) {
    timer_.start(deadline, [this] { on_timer(); });
  }
}

void TcpConnection::check_deadlines() {
  const TimePoint now = steady_now();
  if (timeout_deadline() <= now) {
    // Whatever arrived while we were busy counts as in time.
    if (!input_ended_) socket_.assume_readable();
    take_input(false);
    flush();
  }
  if (look_at_ != never && std::min(timeout_deadline(), look_at_) <= now) look_at_delivery(now);
  if (state_ == State::closed || timeout_deadline() > now) return;
  const Duration late = now - timeout_deadline();
  timeout_ = {};
  if (is_open()) {
    on_timeout(late);
  } else {
    close();
  }
}

void TcpConnection::look_at_delivery(TimePoint now) {
  if (state_ == State::closed) return;
  const TcpOptions& options = shard_.options();
  // A FIN counts as a byte, and its acknowledgement is not worth waiting for.
  const std::uint64_t fin = state_ == State::lingering ? 1 : 0;
  const std::uint64_t in_kernel = std::max(socket_.unacknowledged(), fin) - fin;
  const std::uint64_t sent = socket_.take_sent();

  if (in_kernel == 0 && !has_output()) {
    if (restart_ != Restart::none && (sent > prompt_output || peer_is_receiving())) {
      const TimePoint last_sent = now - socket_.silence().sending;
      if (last_sent > since_ + jiffy) since_ = std::min(last_sent + jiffy, now);
    }
    if (buffers_) buffers_->backlog.reset();
    look_at_ = never;
    if (state_ == State::lingering && input_ended_) close();
    return;
  }

  auto& backlog = buffers().backlog;
  const bool only_new_bytes_wait = !has_output() && in_kernel <= sent;
  const bool peer_waits_for_us = in_kernel == 0 && !buffers_->place.alone();
  if (!backlog || only_new_bytes_wait || peer_waits_for_us) {
    backlog = {in_kernel, TransferClock(options.write_timeout, options.min_write_rate, now)};
  } else {
    const std::uint64_t offered = std::exchange(backlog->in_kernel, in_kernel) + sent;
    backlog->clock.progress(offered - std::min(in_kernel, offered), now);
  }
  if (backlog->clock.deadline() <= now) {
    abort(backlog->clock.too_slow() ? closed::too_slow : closed::write_timeout);
    return;
  }
  Duration interval = look_interval(options.write_timeout);
  if (restart_ != Restart::none) interval = std::min(interval, look_interval(timeout_));
  look_at_ = std::min(next_look(now, interval), backlog->clock.deadline());
}

bool TcpConnection::is_quiet_for(Duration grace) const noexcept {
  if (dispatching_ || has_output() || socket_.unacknowledged() > 0) return false;
  int unread = 0;
  ::ioctl(socket_.fd(), FIONREAD, &unread);
  // The kernel's ages include time spent waiting to be accepted.
  const auto silence = socket_.silence();
  return unread == 0 && std::min(silence.sending, silence.receiving) >= grace;
}

}  // namespace tickheap
