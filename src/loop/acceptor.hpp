#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <vector>

#include "loop/tcp_shard.hpp"
#include "tickheap/loop/watch.hpp"

namespace tickheap::detail {

/// A server's listening sockets, and its decisions on whom to let in. First loop's thread only.
class Acceptor {
 public:
  Acceptor(const std::vector<EventLoop*>& loops, TcpServer::Factory factory, TcpOptions options);

  Endpoint listen(UniqueFd socket, std::shared_ptr<const TlsContext> tls);
  void stop();

  void close_all() {
    for (const auto& shard : shards_) shard->close_all();
  }

  TcpShard& shard(std::size_t index) const { return *shards_.at(index); }
  std::size_t size() const noexcept { return shared_.connections; }
  std::size_t capacity() const noexcept { return capacity_; }

 private:
  struct Listener {
    UniqueFd socket;
    std::shared_ptr<const TlsContext> tls;
    Watch watch;
  };

  void accept_waiting(Listener& listener, std::size_t most);
  void deal(UniqueFd socket, const std::shared_ptr<const TlsContext>& tls);
  bool make_room(const char* shortage);
  void warn(const std::string& message);
  void pause();
  void set_accepting(bool accepting);

  TcpShared shared_;
  std::size_t capacity_;
  std::vector<std::unique_ptr<TcpShard>> shards_;
  std::size_t next_shard_ = 0;
  std::list<Listener> listeners_;
  bool accepting_ = false;
  bool stopping_ = false;
  Timer retry_;
  TimePoint next_warning_ = TimePoint::min();
};

}  // namespace tickheap::detail
