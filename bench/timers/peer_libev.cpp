#include <ev.h>

#include "timers/measure.hpp"

namespace bench {
namespace {

class Libev {
 public:
  explicit Libev(const Setup& setup) : timers_(setup.timers) {
    ev_set_userdata(loop_.get(), timers_.data());
    for (ev_timer& timer : timers_) ev_timer_init(&timer, on_timer, 0, 0);
  }

  // `ev_timer_again` is the documented fast way to start or move a timer.
  void add(Id id, Time /*now*/, Nanos timeout) {
    timers_[id].repeat = real(timeout.count()) * 1e-9;
    ev_timer_again(loop_.get(), &timers_[id]);
    timers_[id].repeat = 0;
  }
  void adjust(Id id, Time now, Nanos timeout) { add(id, now, timeout); }
  void cancel(Id id) { ev_timer_stop(loop_.get(), &timers_[id]); }
  long expire(Time /*now*/) { return ev_run(loop_.get(), EVRUN_ONCE); }
  void wait() { expire({}); }
  void update_time() { ev_now_update(loop_.get()); }

 private:
  static void on_timer(struct ev_loop* loop, ev_timer* timer, int /*events*/) {
    fired(static_cast<Id>(timer - static_cast<ev_timer*>(ev_userdata(loop))));
  }

  std::vector<ev_timer> timers_;
  std::unique_ptr<struct ev_loop, decltype(&ev_loop_destroy)> loop_{ev_loop_new(EVBACKEND_EPOLL),
                                                                    ev_loop_destroy};
};

}  // namespace

void register_libev(Registry& registry) { enter<Libev, Also::pauses>(registry, "libev"); }

}  // namespace bench
