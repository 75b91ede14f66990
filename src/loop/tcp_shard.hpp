#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "loop/lane.hpp"
#include "loop/output_queue.hpp"
#include "tickheap/loop/tcp_server.hpp"

namespace tickheap::detail {

/// What a connection needs only while bytes are waiting somewhere.
struct ConnectionBuffers {
  /// Output that the peer had not acknowledged at the last look.
  struct Backlog {
    std::uint64_t in_kernel;
    TransferClock clock;
  };

  struct PlaceInLane : ListLink {
    TcpConnection* connection = nullptr;
  };

  std::string input;  // received, and used up to `input_used`
  std::size_t input_used = 0;
  OutputQueue output;
  std::optional<Backlog> backlog;
  PlaceInLane place;

  bool unused() const noexcept {
    return input.empty() && output.empty() && !backlog && place.alone();
  }
};

/// What the loops of one server share.
struct TcpShared {
  TcpServer::Factory factory;
  TcpOptions options;
  std::atomic<std::size_t> connections{0};

  void warn(std::string_view message) const {
    if (options.on_warning) options.on_warning(message);
  }
};

/// The connections of one server on one loop. Loop thread only, except where it says otherwise.
class TcpShard {
 public:
  TcpShard(EventLoop& loop, std::size_t index, TcpShared& shared);
  TcpShard(const TcpShard&) = delete;
  TcpShard& operator=(const TcpShard&) = delete;

  /// Any thread, for these two.
  EventLoop& loop() const noexcept { return loop_; }
  /// Since when its longest-idle evictable connection has been idle, or `never`.
  TimePoint oldest_idle() const noexcept { return oldest_idle_.load(std::memory_order_relaxed); }

  const TcpOptions& options() const noexcept { return shared_.options; }

  /// Pre: the socket has been counted in `connections`.
  void adopt(UniqueFd socket, const TlsContext* tls);
  void for_each(const std::function<void(TcpConnection&)>& visit);
  bool evict_one();
  void drop_spares() noexcept { spare_buffers_.clear(); }
  /// Must precede destruction.
  void close_all();

  // For its connections.
  void file(TcpConnection& connection) noexcept;
  void descriptor_closed() noexcept { shared_.connections.fetch_sub(1, std::memory_order_relaxed); }
  void wait_to_handshake(TcpConnection& connection) { wait_in(handshakes_, connection); }
  void wait_to_send(TcpConnection& connection) { wait_in(bulk_sends_, connection); }
  void destroy(TcpConnection* connection) noexcept;
  /// Reports the exception being handled.
  void report_exception() const noexcept;
  std::span<char> read_buffer() noexcept { return {read_buffer_.data(), read_buffer_.capacity()}; }
  std::unique_ptr<ConnectionBuffers> lend_buffers();
  void take_back(std::unique_ptr<ConnectionBuffers> buffers) noexcept;

  TimePoint input_arrived_by;  // of the input being offered

 private:
  static TcpConnection& connection_at(ListLink* link) noexcept;
  static void wait_in(Lane& lane, TcpConnection& connection);
  static void give_turn(ListLink& place);

  EventLoop& loop_;
  std::size_t index_;
  TcpShared& shared_;
  ListLink evictable_;  // longest idle first
  ListLink others_;
  std::atomic<TimePoint> oldest_idle_{never};
  // Apart, so that a storm of handshakes does not stop downloads, nor they new clients.
  Lane handshakes_{loop_, give_turn};
  Lane bulk_sends_{loop_, give_turn};
  RawArray<char> read_buffer_;
  std::vector<std::unique_ptr<ConnectionBuffers>> spare_buffers_;
};

}  // namespace tickheap::detail
