// A connection's input, output and closing. Its deadlines are in tcp_connection_deadlines.cpp.
//
// The socket is edge-triggered, so its registration changes at most once. Each visit does a bounded
// amount of reading and writing, and asks for a revisit if more can be done. A step of a TLS
// handshake, or a large send, costs as much as a hundred requests, so for those it waits its turn
// in a lane.

#include "tickheap/loop/tcp_connection.hpp"

#include <cassert>

#include "loop/tcp_shard.hpp"

namespace tickheap {
namespace {

using detail::Transfer;

constexpr std::uint32_t input_events = EPOLLIN | EPOLLPRI | EPOLLRDHUP | EPOLLET;

/// The most that one visit sends: about half a millisecond's work.
constexpr std::size_t send_slice(bool encrypted) { return encrypted ? 256 << 10 : 1 << 20; }

/// Up to here, output is sent at once, with no wait in the lane.
constexpr std::uint64_t largest_light_output = std::uint64_t{128} << 10;

/// Up to here, the kernel can be left to deliver a closed connection's output unwatched.
constexpr std::uint64_t unwatched_output = std::uint64_t{64} << 10;

}  // namespace

TcpConnection::TcpConnection(Accepted& accepted)
    : shard_(accepted.shard),
      socket_(std::move(accepted.socket), accepted.tls, shard_.options().sigpipe_is_ignored),
      timer_(loop().timers()),
      since_(steady_now()),
      timeout_(shard_.options().idle_timeout) {}

TcpConnection::~TcpConnection() { loop().detach(socket_.fd(), *this); }

EventLoop& TcpConnection::loop() const noexcept { return shard_.loop(); }
TimePoint TcpConnection::first_byte_arrived_by() const noexcept { return shard_.input_arrived_by; }

detail::ConnectionBuffers& TcpConnection::buffers() {
  if (!buffers_) buffers_ = shard_.lend_buffers();
  return *buffers_;
}

/// Every way in from the loop goes through here: do the work, send what it wrote, and tidy up.
template <class Work>
void TcpConnection::dispatch(Work work) {
  dispatching_ = true;
  try {
    work();
    flush();
    update_timer();
    if (!watches_output_ && has_output() && !socket_.writable()) watch_output();
    request_next_visit();
  } catch (...) {
    shard_.report_exception();
    abort(closed::error);
  }
  dispatching_ = has_lane_turn_ = false;
  if (buffers_ && buffers_->unused()) shard_.take_back(std::move(buffers_));
}

void TcpConnection::request_next_visit() {
  if (wants_input() && (offer_again_ || socket_.readable()))
    socket_.handshaking() ? shard_.wait_to_handshake(*this) : loop().revisit(*this);
  if (has_output() && socket_.writable())
    must_wait_to_send() ? shard_.wait_to_send(*this) : loop().revisit(*this);
}

void TcpConnection::start() {
  dispatch([this] {
    if (state_ == State::closed) return;
    loop().attach(socket_.fd(), input_events, *this);
    on_open();
  });
}

// Not from the start, since a new socket is writable, and saying so would cost a turn.
void TcpConnection::watch_output() {
  loop().modify(socket_.fd(), input_events | EPOLLOUT, *this);
  watches_output_ = true;
}

void TcpConnection::on_ready(std::uint32_t events) {
  if (state_ == State::closed) {
    shard_.destroy(this);
    return;
  }
  socket_.note_events(events);
  if ((events & EPOLLERR) != 0) {
    fail(Transfer::broken);
    return;
  }
  dispatch([this, events] {
    if (has_output()) flush();
    if (!socket_.handshaking() || has_lane_turn_) take_input((events & EPOLLIN) != 0);
    if (is_open() && paused_ && socket_.peer_finished() && !hangup_told_) {
      hangup_told_ = true;
      on_hangup();
    }
  });
}

void TcpConnection::on_timer() {
  dispatch([this] { check_deadlines(); });
}

void TcpConnection::on_lane_turn() {
  if (state_ == State::closed) return;
  has_lane_turn_ = true;
  on_ready(0);
}

void TcpConnection::request_service() {
  if (!dispatching_) loop().revisit(*this);
}

void TcpConnection::resume_reading() {
  if (!paused_) return;
  paused_ = false;
  hangup_told_ = false;
  if (offer_again_ || socket_.readable()) request_service();
}

bool TcpConnection::wants_input() const noexcept {
  if (state_ == State::closed || input_ended_) return false;
  return !is_open() || (!paused_ && !congested()) || socket_.handshaking();
}

void TcpConnection::take_input(bool reported_this_turn) {
  if (!wants_input()) return;
  if (offer_again_) {
    shard_.input_arrived_by = steady_now();
    offer({});
    return;
  }
  if (!socket_.readable()) return;
  const Transfer read = socket_.receive(shard_.read_buffer());
  if (read.status == Transfer::end_of_input) {
    input_ended_ = true;
    if (socket_.handshaking()) close(closed::by_peer);
    if (state_ == State::lingering) look_at_delivery(steady_now());
    if (is_open()) on_end_of_input();
  } else if (read.status != Transfer::ok) {
    fail(read.status);
  } else if (read.bytes > 0 && is_open()) {
    if (restart_ == Restart::on_activity) since_ = steady_now();
    shard_.input_arrived_by = reported_this_turn && !encrypted() ? loop().woke_at() : steady_now();
    offer({shard_.read_buffer().data(), read.bytes});
  }
}

// Input is offered straight from the loop's buffer, and copied only if some is left over.
void TcpConnection::offer(std::string_view fresh) {
  was_paused_ = false;
  if (paused_ || congested()) {  // it came with the end of a TLS handshake
    buffers().input.append(fresh);
  } else if (buffers_ && !buffers_->input.empty()) {
    std::string& kept = buffers_->input;
    std::size_t& used = buffers_->input_used;
    if (!fresh.empty()) kept.erase(0, std::exchange(used, 0)).append(fresh);
    used += on_data(std::string_view(kept).substr(used));
    assert(used <= kept.size());
    if (used == kept.size() || !is_open()) {
      kept.clear();
      used = 0;
    }
  } else if (const std::size_t used = on_data(fresh); used < fresh.size() && is_open()) {
    buffers().input = fresh.substr(used);
  }
  const std::size_t left = buffers_ ? buffers_->input.size() - buffers_->input_used : 0;
  offer_again_ = left > 0 && (paused_ || was_paused_ || congested());
  if (left > shard_.options().max_buffered) abort(closed::overflow);
}

std::uint64_t TcpConnection::buffered() const noexcept {
  return buffers_ ? buffers_->output.size() : 0;
}

bool TcpConnection::congested() const noexcept { return buffered() > shard_.options().high_water; }

bool TcpConnection::has_output() const noexcept {
  return state_ != State::closed && (buffered() > 0 || socket_.holds_output());
}

// Not while a timeout is running, since the peer would be charged for the wait.
bool TcpConnection::must_wait_to_send() const noexcept {
  return buffered() > largest_light_output && !socket_.handshaking() && timeout_deadline() == never;
}

template <class Output>
bool TcpConnection::enqueue(Output& output) {
  if (!is_open()) return false;
  detail::OutputQueue& queue = buffers().output;
  const TcpOptions& options = shard_.options();
  if (queue.copied() > options.max_buffered) {
    abort(closed::overflow);
    return false;
  }
  queue.append(std::move(output));
  request_service();
  if (queue.size() <= options.high_water) return true;
  owes_drain_ = true;
  return false;
}

bool TcpConnection::write(std::string_view bytes) { return enqueue(bytes); }
bool TcpConnection::write(ContentRange range) { return enqueue(range); }

void TcpConnection::flush() {
  if (has_output()) {
    send_output();
    if (state_ == State::closed) return;
    note_output();
    if (has_output()) return;
  }
  if (is_open() && owes_drain_) {
    owes_drain_ = false;
    on_drain();
  }
  if (state_ == State::flushing && !has_output()) half_close();
}

void TcpConnection::send_output() {
  if (must_wait_to_send()) {
    if (!has_lane_turn_) return;
    has_lane_turn_ = false;
  }
  for (std::size_t left = send_slice(encrypted());
       left > 0 && has_output() && socket_.writable();) {
    const Transfer sent =
        buffered() > 0 ? buffers_->output.send_some(socket_, left) : socket_.flush();
    left -= sent.bytes;
    if (sent.status != Transfer::ok) fail(sent.status);
  }
}

void TcpConnection::finish(CloseReason reason, bool expect_input) {
  if (!is_open()) return;
  state_ = State::flushing;
  reason_ = reason;
  expect_input_ = expect_input;
  offer_again_ = false;
  timeout_ = {};
  socket_.expect_shut_down();
  set_evictable(false);
  request_service();
}

void TcpConnection::half_close() {
  if (!socket_.shut_down()) return;
  const bool peer_is_silent = input_ended_ || (!expect_input_ && !socket_.readable());
  if (peer_is_silent && socket_.sent() <= unwatched_output && !peer_is_receiving()) return close();
  state_ = State::lingering;
  set_timeout(shard_.options().linger, Restart::on_delivery);
  if (input_ended_) look_at_delivery(steady_now());
}

void TcpConnection::fail(Transfer::Status status) {
  // A peer may hang up rudely once it has read what it wanted; that changes no reason.
  if (state_ == State::lingering) return close();
  if (status == Transfer::tls_failed) return end(closed::tls_error, false);
  abort(status == Transfer::file_failed ? closed::file_error : closed::reset);
}

void TcpConnection::close(CloseReason reason) { end(is_open() ? reason : reason_, false); }
void TcpConnection::abort(CloseReason reason) { end(reason, true); }

void TcpConnection::end(CloseReason reason, bool reset) {
  if (state_ == State::closed) return;
  set_evictable(false);
  state_ = State::closed;
  reason_ = reason;
  timer_.cancel();
  loop().detach(socket_.fd(), *this);
  socket_.close(reset);
  shard_.descriptor_closed();
  loop().revisit(*this);
}

void TcpConnection::set_evictable(bool evictable) noexcept {
  if (!evictable_ && !(evictable && is_open())) return;
  evictable_ = evictable && is_open();
  shard_.file(*this);
}

}  // namespace tickheap
