// The queues that take ids.

#include <sys/epoll.h>

#include <tickheap/concurrent_timer_queue.hpp>
#include <tickheap/heaptimer.h>
#include <tickheap/loop/event_loop.hpp>
#include <tickheap/timer_queue.hpp>

#include "timers/ids.hpp"
#include "timers/measure.hpp"

namespace bench {
namespace {

template <class Queue, class Names = DenseIds>
class ById {
 public:
  explicit ById(const Setup& setup) {
    const bool dense = std::is_same_v<Names, DenseIds>;
    queue_.reserve(setup.timers, dense ? tickheap::Ids::dense : tickheap::Ids::sparse);
  }

  void add(Id id, Time now, Nanos timeout) {
    queue_.add(Names::of(id), now + timeout, [id] { fired(id); });
  }
  void adjust(Id id, Time now, Nanos timeout) { queue_.adjust(Names::of(id), now + timeout); }
  void cancel(Id id) { queue_.cancel(Names::of(id)); }

  long expire(Time now) {
    queue_.tick(now);
    return queue_.poll_timeout(now);
  }

 protected:
  Queue queue_;
};

class Plain : public ById<tickheap::TimerQueue> {
 public:
  using ById::ById;

  void wait() {
    epoll_event event{};
    ::epoll_wait(epoll_.get(), &event, 1, queue_.poll_timeout());
    queue_.tick();
  }

 private:
  tickheap::UniqueFd epoll_{::epoll_create1(0)};
};

class Durations : public ById<tickheap::TimerQueue> {
 public:
  using ById::ById;

  void add(Id id, Time /*now*/, Nanos timeout) {
    queue_.add(id, timeout, [id] { fired(id); });
  }
  void adjust(Id id, Time /*now*/, Nanos timeout) { queue_.adjust(id, timeout); }

  long expire(Time /*now*/) {
    queue_.tick();
    return queue_.poll_timeout();
  }
};

class DropIn {
 public:
  explicit DropIn(const Setup& /*setup*/) {}

  void add(Id id, Time /*now*/, Nanos timeout) {
    timer_.add(static_cast<int>(id), whole_milliseconds(timeout), [id] { fired(id); });
  }
  void adjust(Id id, Time /*now*/, Nanos timeout) {
    timer_.adjust(static_cast<int>(id), whole_milliseconds(timeout));
  }
  void cancel(Id id) { timer_.DelTimer(static_cast<int>(id)); }
  long expire(Time /*now*/) { return timer_.GetNextTick(); }

 private:
  HeapTimer timer_;
};

class OnLoop {
 public:
  explicit OnLoop(const Setup& setup) { loop_.timers().reserve(setup.timers); }

  void add(Id id, Time now, Nanos timeout) {
    loop_.timers().add(id, now + timeout, [id] { fired(id); });
  }
  void adjust(Id id, Time now, Nanos timeout) { loop_.timers().adjust(id, now + timeout); }
  void cancel(Id id) { loop_.timers().cancel(id); }
  void wait() { loop_.run_once(); }

  long expire(Time /*now*/) {
    loop_.run_once();
    return 0;
  }

 private:
  tickheap::EventLoop loop_;
};

}  // namespace

void register_ours(Registry& registry) {
  enter<Plain, Also::pauses>(registry, "TimerQueue");
  enter<ById<tickheap::TimerQueue, SparseIds>>(registry, "TimerQueue-sparse");
  enter<Durations>(registry, "TimerQueue-durations");
  enter<DropIn>(registry, "HeapTimer");
  enter<ById<tickheap::ConcurrentTimerQueue>>(registry, "ConcurrentTimerQueue");
  enter<OnLoop>(registry, "EventLoop");
}

}  // namespace bench
