#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "tickheap/loop/close_reason.hpp"
#include "tickheap/loop/content.hpp"
#include "tickheap/loop/detail/list_link.hpp"
#include "tickheap/loop/detail/socket.hpp"
#include "tickheap/loop/endpoint.hpp"
#include "tickheap/loop/event_loop.hpp"
#include "tickheap/timer.hpp"

namespace tickheap {

namespace detail {
class TcpShard;
struct ConnectionBuffers;
}  // namespace detail

/// A new socket, on its way from a `TcpServer` to a connection's constructor.
struct Accepted {
  detail::TcpShard& shard;
  UniqueFd socket;
  const TlsContext* tls;
  std::size_t loop_index;  ///< which of the server's loops this is
};

/// What starts a connection's timeout afresh. With either of the last two, it also cannot expire
/// while the peer is still receiving; the write timeout is in charge then.
enum class Restart : std::uint8_t {
  none,
  on_delivery,  ///< the peer has received all that was written
  on_activity,  ///< that, or any input
};

/// One TCP connection. Derive from it, and give `TcpServer` a factory.
///
/// The server owns it, and destroys it right after `on_close`. No callback is ever made from inside
/// one of its own methods, and on a closed connection the methods do nothing. Loop thread only.
class TcpConnection : private detail::ListLink, private IoHandler {
 public:
  explicit TcpConnection(Accepted& accepted);
  virtual ~TcpConnection();

  /// Queues bytes. All that is written in one callback goes out together when it returns.
  /// Returns false when the caller should wait for `on_drain`, or the connection is closing.
  bool write(std::string_view bytes);
  bool write(ContentRange range);

  /// Bytes queued and not yet given to the kernel. In `on_close`, those that never were.
  std::uint64_t buffered() const noexcept;
  /// Whether that is over `TcpOptions::high_water`. While it is, nothing is read.
  bool congested() const noexcept;

  void pause_reading() noexcept { paused_ = was_paused_ = true; }
  void resume_reading();

  /// Replaces the timeout, which at first is the server's idle timeout. Zero turns it off.
  /// Before it expires the socket is read once more, so a busy server charges no client.
  void set_timeout(Duration timeout, Restart restart = Restart::on_activity,
                   TimePoint since = steady_now());

  /// Whether the server may close this connection to make room. Each `true` makes it the newest.
  void set_evictable(bool evictable) noexcept;

  /// Sends what is queued, half-closes, and discards input until the peer closes too or the linger
  /// time is over. So the peer reads all that was sent, even if it was still sending.
  /// `expect_input = false` says that the peer is known to be silent, which can save the linger.
  void finish(CloseReason reason = closed::done, bool expect_input = true);
  /// Closes now. What the kernel already has is still delivered.
  void close(CloseReason reason = closed::done);
  /// Closes now with a reset, which tells the peer that what it got is incomplete.
  void abort(CloseReason reason);

  /// False from `finish`, `close` or `abort` on.
  bool is_open() const noexcept { return state_ == State::open; }
  bool encrypted() const noexcept { return socket_.encrypted(); }
  Endpoint peer() const noexcept { return Endpoint::peer_of(socket_.fd()); }
  EventLoop& loop() const noexcept;

 protected:
  virtual void on_open() {}
  /// Returns how many bytes it used. The rest are offered again, with more input or after a pause.
  virtual std::size_t on_data(std::string_view bytes) = 0;
  /// The peer has sent all it will, and all of it has been offered.
  virtual void on_end_of_input() { finish(closed::by_peer); }
  /// The peer finished sending while reading was paused. It may be waiting, or gone.
  virtual void on_hangup() {}
  /// Everything queued has gone to the kernel, after the connection was congested.
  virtual void on_drain() {}
  /// The timeout has expired, and is now off.
  virtual void on_timeout(Duration /*late_by*/) { close(closed::idle_timeout); }
  /// Called once, whatever ended the connection.
  virtual void on_close(CloseReason /*reason*/) {}

  /// In `on_data`: a time by which the first of the bytes had certainly arrived.
  TimePoint first_byte_arrived_by() const noexcept;

 private:
  friend class detail::TcpShard;

  enum class State : std::uint8_t { open, flushing, lingering, closed };

  void start();
  void watch_output();
  void on_ready(std::uint32_t events) final;
  void on_timer();
  void on_lane_turn();
  template <class Work>
  void dispatch(Work work);
  void request_service();
  void request_next_visit();
  bool wants_input() const noexcept;
  void take_input(bool reported_this_turn);
  void offer(std::string_view fresh);
  void flush();
  void send_output();
  bool has_output() const noexcept;
  bool must_wait_to_send() const noexcept;
  void half_close();
  template <class Output>
  bool enqueue(Output& output);
  void fail(detail::Transfer::Status status);
  void end(CloseReason reason, bool reset);
  detail::ConnectionBuffers& buffers();

  // In tcp_connection_deadlines.cpp.
  TimePoint timeout_deadline() const noexcept;
  bool peer_is_receiving() const noexcept;
  void note_output();
  void look_at_delivery(TimePoint now);
  void update_timer();
  void check_deadlines();
  bool is_quiet_for(Duration grace) const noexcept;

  detail::TcpShard& shard_;
  [[no_unique_address]] detail::Socket socket_;  // the state and the flags fit in its padding
  State state_ = State::open;
  Restart restart_ : 2 = Restart::on_activity;
  bool paused_ : 1 = false;
  bool was_paused_ : 1 = false;  // at some point during this offer
  bool dispatching_ : 1 = false;
  bool evictable_ : 1 = false;
  bool offer_again_ : 1 = false;  // kept input is to be offered without waiting for more
  bool input_ended_ : 1 = false;
  bool hangup_told_ : 1 = false;
  bool owes_drain_ : 1 = false;
  bool expect_input_ : 1 = true;
  bool watches_output_ : 1 = false;
  bool has_lane_turn_ : 1 = false;                      // it may do one piece of costly work
  std::unique_ptr<detail::ConnectionBuffers> buffers_;  // borrowed only while something waits
  Timer timer_;
  TimePoint since_;
  Duration timeout_;
  TimePoint look_at_ = never;  // when to ask the kernel how delivery is going
  CloseReason reason_ = closed::done;
};

}  // namespace tickheap
