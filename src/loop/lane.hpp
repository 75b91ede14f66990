#pragma once

#include <cstdint>

#include "tickheap/loop/detail/list_link.hpp"
#include "tickheap/loop/event_loop.hpp"

namespace tickheap::detail {

/// Those waiting to do one kind of costly work. They are served in order, a few in each turn of the
/// loop, so that however many there are, requests and deadlines do not wait for them all.
class Lane final : private IoHandler {
 public:
  /// `serve` is given each link as it leaves, and may make it join again.
  Lane(EventLoop& loop, void (*serve)(ListLink&)) noexcept : loop_(loop), serve_(serve) {}
  ~Lane() { loop_.detach(-1, *this); }

  /// A link that is destroyed leaves the lane.
  void join(ListLink& link);

 private:
  void on_ready(std::uint32_t events) override;

  EventLoop& loop_;
  void (*serve_)(ListLink&);
  ListLink waiting_;
  TimePoint unserved_since_;
};

}  // namespace tickheap::detail
