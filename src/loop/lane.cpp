#include "loop/lane.hpp"

#include <algorithm>

namespace tickheap::detail {
namespace {

constexpr std::chrono::milliseconds least_time_per_turn{1};
constexpr std::chrono::milliseconds most_time_per_turn{10};

}  // namespace

void Lane::join(ListLink& link) {
  loop_.revisit(*this);
  if (waiting_.alone()) unserved_since_ = steady_now();
  link.move_to_back_of(waiting_);
}

// Its share grows with the time that others took, so that they cannot starve it. It is half of
// that, since two lanes that each matched the other would take longer with every turn.
void Lane::on_ready(std::uint32_t /*events*/) {
  const TimePoint began = steady_now();
  const TimePoint end = began + std::clamp<Duration>((began - unserved_since_) / 2,
                                                     least_time_per_turn, most_time_per_turn);
  const ListLink* const last = waiting_.previous();
  for (bool more = !waiting_.alone(); more;) {
    ListLink* const next = waiting_.next();
    next->unlink();
    serve_(*next);
    unserved_since_ = steady_now();
    more = next != last && unserved_since_ < end;
  }
  if (!waiting_.alone()) loop_.revisit(*this);
}

}  // namespace tickheap::detail
