// The interfaces with an object for each timer.

#include <tickheap/loop/waits.hpp>
#include <tickheap/periodic_timer.hpp>
#include <tickheap/timer.hpp>

#include "timers/measure.hpp"

namespace bench {
namespace {

template <class Object>
class Objects {
 public:
  explicit Objects(const Setup& setup) {
    queue_.reserve(setup.timers, tickheap::Ids::objects);
    objects_.reserve(setup.timers);
    for (Id id = 0; id < setup.timers; ++id) objects_.emplace_back(queue_);
  }

  void adjust(Id id, Time now, Nanos timeout) { objects_[id].adjust(now + timeout); }
  void cancel(Id id) { objects_[id].cancel(); }

  long expire(Time now) {
    queue_.tick(now);
    return queue_.poll_timeout(now);
  }

 protected:
  tickheap::TimerQueue queue_;
  std::vector<Object> objects_;
};

struct Timers : Objects<tickheap::Timer> {
  using Objects::Objects;

  void add(Id id, Time now, Nanos timeout) {
    objects_[id].start(now + timeout, [id] { fired(id); });
  }
};

/// The workloads choose each timeout afresh, so a timer that has fired re-arms itself and is then
/// moved: twice the work of a real periodic timer.
struct Periodic : Objects<tickheap::PeriodicTimer> {
  using Objects::Objects;

  void add(Id id, Time now, Nanos timeout) {
    if (objects_[id].adjust(now + timeout)) return;
    objects_[id].start_at(now + timeout, std::chrono::hours(24), [id] { fired(id); });
  }
};

/// A sleep cannot be moved, so each adjust destroys one coroutine and starts another.
struct Sleeper {
  explicit Sleeper(tickheap::TimerQueue& /*queue*/) {}

  static tickheap::Task<> sleep(tickheap::TimerQueue& queue, Time deadline, Id id) {
    co_await tickheap::sleep_until(queue, deadline);
    fired(id);
  }

  void cancel() { task = {}; }

  tickheap::Task<> task;
};

struct Coroutines : Objects<Sleeper> {
  using Objects::Objects;

  void add(Id id, Time now, Nanos timeout) {
    objects_[id].task = Sleeper::sleep(queue_, now + timeout, id);
    objects_[id].task.start();
  }
  void adjust(Id id, Time now, Nanos timeout) { add(id, now, timeout); }
};

}  // namespace

void register_faces(Registry& registry) {
  enter<Timers>(registry, "Timer");
  enter<Periodic>(registry, "PeriodicTimer");
  enter<Coroutines>(registry, "sleep_until");
}

}  // namespace bench
