// libev is in a file of its own, because its header and libevent's define the same names.

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>
#include <event2/event.h>
#include <event2/event_struct.h>
#include <uv.h>

#include "timers/ids.hpp"
#include "timers/measure.hpp"

namespace bench {
namespace {

enum class EventStyle : std::uint8_t { heap, common_timeouts, precise };

template <EventStyle style>
class Libevent {
 public:
  explicit Libevent(const Setup& setup) : events_(setup.timers) {
    const std::unique_ptr<event_config, decltype(&event_config_free)> config(event_config_new(),
                                                                             event_config_free);
    event_config_set_flag(config.get(), EVENT_BASE_FLAG_NOLOCK);
    if (style == EventStyle::precise)
      event_config_set_flag(config.get(), EVENT_BASE_FLAG_PRECISE_TIMER);
    base_.reset(event_base_new_with_config(config.get()));
    for (std::uintptr_t id = 0; id < setup.timers; ++id) {
      // NOLINTNEXTLINE(*-int-to-ptr)
      event_assign(&events_[id], base_.get(), -1, 0, on_timer, reinterpret_cast<void*>(id));
    }
    if (style != EventStyle::common_timeouts) return;
    if (setup.workload > Workload::rpc)
      throw std::invalid_argument("these timeouts are not common");
    cycle_ = setup.cycle();
    for (const int cycles : {5, 8, 10, 20, 40}) {
      const timeval timeout = to_timeval(cycles * cycle_);
      common_[common_index(cycles * cycle_)] =
          event_base_init_common_timeout(base_.get(), &timeout);
    }
  }

  void add(Id id, Time /*now*/, Nanos timeout) {
    if constexpr (style == EventStyle::common_timeouts) {
      event_add(&events_[id], common_[common_index(timeout)]);
    } else {
      const timeval value = to_timeval(timeout);
      event_add(&events_[id], &value);
    }
  }
  void adjust(Id id, Time now, Nanos timeout) { add(id, now, timeout); }
  void cancel(Id id) { event_del(&events_[id]); }
  long expire(Time /*now*/) { return event_base_loop(base_.get(), EVLOOP_NONBLOCK); }
  void wait() { event_base_loop(base_.get(), EVLOOP_ONCE); }

 private:
  static void on_timer(evutil_socket_t /*fd*/, short /*events*/, void* id) {
    fired(static_cast<Id>(reinterpret_cast<std::uintptr_t>(id)));
  }

  static timeval to_timeval(Nanos timeout) {
    return {timeout.count() / 1'000'000'000, timeout.count() % 1'000'000'000 / 1000};
  }

  /// Without a branch or a division, as a real caller would know its timeout already.
  unsigned common_index(Nanos timeout) const {
    return unsigned{timeout > 5 * cycle_} + unsigned{timeout > 8 * cycle_} +
           unsigned{timeout > 10 * cycle_} + unsigned{timeout > 20 * cycle_};
  }

  std::vector<event> events_;
  std::unique_ptr<event_base, decltype(&event_base_free)> base_{nullptr, event_base_free};
  Nanos cycle_{};
  std::array<const timeval*, 5> common_{};
};

class Libuv {
 public:
  explicit Libuv(const Setup& setup) : timers_(setup.timers) {
    uv_loop_init(&loop_);
    loop_.data = timers_.data();
    for (uv_timer_t& timer : timers_) uv_timer_init(&loop_, &timer);
  }

  void add(Id id, Time /*now*/, Nanos timeout) {
    uv_timer_start(&timers_[id], on_timer, static_cast<std::uint64_t>(whole_milliseconds(timeout)),
                   0);
  }
  void adjust(Id id, Time now, Nanos timeout) { add(id, now, timeout); }
  void cancel(Id id) { uv_timer_stop(&timers_[id]); }
  void update_time() { uv_update_time(&loop_); }

  // A run can fire timers before it waits. Stopping then keeps that wait out of their lateness.
  void wait() {
    stop_on_fire = true;
    uv_run(&loop_, UV_RUN_ONCE);
  }

  long expire(Time /*now*/) {
    uv_run(&loop_, UV_RUN_NOWAIT);
    return uv_backend_timeout(&loop_);
  }

 private:
  static void on_timer(uv_timer_t* timer) {
    fired(static_cast<Id>(timer - static_cast<uv_timer_t*>(timer->loop->data)));
    if (stop_on_fire) uv_stop(timer->loop);
  }

  static inline bool stop_on_fire = false;
  uv_loop_t loop_{};  // never closed: the process measures one thing and exits
  std::vector<uv_timer_t> timers_;
};

class Asio {
 public:
  explicit Asio(const Setup& setup) {
    refuse_timerfd(setup.operations > 0);
    timers_.reserve(setup.timers);
    for (Id id = 0; id < setup.timers; ++id) timers_.emplace_back(context_.get_executor());
    refuse_timerfd(false);
  }

  void add(Id id, Time now, Nanos timeout) {
    timers_[id].expires_at(now + timeout);
    timers_[id].async_wait(Handler{id});
  }
  void adjust(Id id, Time now, Nanos timeout) { add(id, now, timeout); }
  void cancel(Id id) { timers_[id].cancel(); }
  long expire(Time /*now*/) { return static_cast<long>(context_.poll()); }
  void wait() { context_.run_one(); }

 private:
  /// Operations are all one size, so a free list serves them faster than Asio's own recycling.
  template <class T>
  struct FreeList {
    using value_type = T;

    FreeList() = default;
    template <class U>
    FreeList(FreeList<U> /*other*/) {}

    T* allocate(std::size_t /*one*/) {
      if (spare == nullptr) return static_cast<T*>(::operator new(sizeof(T)));
      return static_cast<T*>(std::exchange(spare, *static_cast<void**>(spare)));
    }
    void deallocate(T* block, std::size_t /*one*/) {
      *reinterpret_cast<void**>(block) = std::exchange(spare, block);
    }
    bool operator==(const FreeList&) const = default;

    static inline void* spare = nullptr;
  };

  struct Handler {
    using allocator_type = FreeList<void>;

    Id id;

    static allocator_type get_allocator() { return {}; }
    void operator()(const asio::error_code& cancelled) const {
      if (!cancelled) fired(id);
    }
  };

  using Executor = asio::io_context::executor_type;
  using Steady = std::chrono::steady_clock;

  asio::io_context context_{ASIO_CONCURRENCY_HINT_UNSAFE};
  asio::executor_work_guard<Executor> keep_running_{context_.get_executor()};
  std::vector<asio::basic_waitable_timer<Steady, asio::wait_traits<Steady>, Executor>> timers_;
};

}  // namespace

void register_peers(Registry& registry) {
  register_libev(registry);
  enter<Libevent<EventStyle::heap>>(registry, "libevent");
  enter<Libevent<EventStyle::common_timeouts>>(registry, "libevent-common");
  registry["libevent-precise"] = {{"lateness", lateness<Libevent<EventStyle::precise>>},
                                  {"idle", idle<Libevent<EventStyle::precise>>}};
  enter<Libuv>(registry, "libuv");
  enter<Asio>(registry, "Asio");
}

}  // namespace bench
