#include "loop/tcp_shard.hpp"

#include "loop/errors.hpp"

namespace tickheap::detail {
namespace {

constexpr std::size_t read_size = std::size_t{128} << 10;
constexpr std::size_t most_spare_buffers = 64;
constexpr std::size_t largest_spare_buffer = std::size_t{256} << 10;

/// A connection quiet for less than this is probably about to speak, so it is not evicted.
constexpr std::chrono::milliseconds eviction_grace{50};
constexpr int most_eviction_tries = 16;

}  // namespace

TcpShard::TcpShard(EventLoop& loop, std::size_t index, TcpShared& shared)
    : loop_(loop), index_(index), shared_(shared), read_buffer_(read_size) {
  spare_buffers_.reserve(most_spare_buffers);
}

void TcpShard::close_all() {
  while (!evictable_.alone() || !others_.alone()) {
    TcpConnection& connection = connection_at((evictable_.alone() ? others_ : evictable_).next());
    connection.close(closed::shutdown);
    destroy(&connection);
  }
}

TcpConnection& TcpShard::connection_at(ListLink* link) noexcept {
  return *static_cast<TcpConnection*>(link);
}

void TcpShard::adopt(UniqueFd socket, const TlsContext* tls) {
  Accepted accepted{*this, std::move(socket), tls, index_};
  TcpConnection* connection = nullptr;
  try {
    connection = shared_.factory(accepted).release();
  } catch (...) {
    report_exception();
  }
  if (connection == nullptr) {
    descriptor_closed();
    return;
  }
  file(*connection);
  connection->start();
}

void TcpShard::for_each(const std::function<void(TcpConnection&)>& visit) {
  // A copy, since visiting can reorder the lists. No connection is destroyed before the turn ends.
  std::vector<TcpConnection*> all;
  for (ListLink* list : {&evictable_, &others_}) {
    for (ListLink* link = list->next(); link != list; link = link->next()) {
      all.push_back(&connection_at(link));
    }
  }
  for (TcpConnection* connection : all) {
    if (connection->is_open()) visit(*connection);
  }
}

bool TcpShard::evict_one() {
  ListLink* link = evictable_.next();
  for (int tries = 0; link != &evictable_ && tries < most_eviction_tries; ++tries) {
    TcpConnection& connection = connection_at(link);
    link = link->next();
    if (connection.is_quiet_for(eviction_grace)) {
      connection.close(closed::evicted);
      return true;
    }
    // Still receiving a reply: not idle yet, and it must not hide those behind it.
    if (connection.socket_.unacknowledged() > 0) file(connection);
  }
  // None of them is idle yet, so the acceptor should try the other loops first.
  if (!evictable_.alone()) oldest_idle_.store(steady_now(), std::memory_order_relaxed);
  return false;
}

void TcpShard::file(TcpConnection& connection) noexcept {
  connection.move_to_back_of(connection.evictable_ ? evictable_ : others_);
  oldest_idle_.store(evictable_.alone() ? never : connection_at(evictable_.next()).since_,
                     std::memory_order_relaxed);
}

void TcpShard::wait_in(Lane& lane, TcpConnection& connection) {
  ConnectionBuffers::PlaceInLane& place = connection.buffers().place;
  place.connection = &connection;
  if (place.alone()) lane.join(place);
}

void TcpShard::give_turn(ListLink& place) {
  static_cast<ConnectionBuffers::PlaceInLane&>(place).connection->on_lane_turn();
}

void TcpShard::destroy(TcpConnection* connection) noexcept {
  const std::unique_ptr<TcpConnection> owner(connection);
  try {
    connection->on_close(connection->reason_);
  } catch (...) {
    report_exception();
  }
}

void TcpShard::report_exception() const noexcept {
  try {
    shared_.warn("closing a connection: " + describe_current_exception());
  } catch (...) {  // NOLINT(*-empty-catch): there is nobody left to tell
  }
}

std::unique_ptr<ConnectionBuffers> TcpShard::lend_buffers() {
  if (spare_buffers_.empty()) return std::make_unique<ConnectionBuffers>();
  std::unique_ptr<ConnectionBuffers> buffers = std::move(spare_buffers_.back());
  spare_buffers_.pop_back();
  return buffers;
}

void TcpShard::take_back(std::unique_ptr<ConnectionBuffers> buffers) noexcept {
  const std::size_t held = buffers->input.capacity() + buffers->output.capacity();
  if (spare_buffers_.size() < most_spare_buffers && held <= largest_spare_buffer) {
    spare_buffers_.push_back(std::move(buffers));
  }
}

}  // namespace tickheap::detail
