// Any number of exact timers inside a libuv program, through one native timer.

#include <iostream>

#include <tickheap/timer_queue.hpp>
#include <uv.h>

using namespace std::chrono_literals;

int main() {
  tickheap::TimerQueue timers;
  uv_loop_t* loop = uv_default_loop();
  uv_timer_t alarm{};
  uv_prepare_t before_waiting{};
  uv_timer_init(loop, &alarm);
  uv_prepare_init(loop, &before_waiting);
  alarm.data = &timers;
  before_waiting.data = &alarm;

  // Just before each wait, whatever changed the queue, the native timer is set from it. If that
  // rings early, as libuv's may, the tick fires nothing and it is set again.
  uv_prepare_start(&before_waiting, [](uv_prepare_t* prepare) {
    auto* native = static_cast<uv_timer_t*>(prepare->data);
    const int wait = static_cast<tickheap::TimerQueue*>(native->data)->poll_timeout();
    const auto tick = [](uv_timer_t* self) {
      static_cast<tickheap::TimerQueue*>(self->data)->tick();
    };
    wait < 0 ? uv_timer_stop(native) : uv_timer_start(native, tick, static_cast<unsigned>(wait), 0);
  });

  int fired = 0;
  const auto start = timers.now();
  for (int id = 0; id < 10'000; ++id) timers.add(id, start + id * 5us, [&] { ++fired; });
  timers.schedule(start + 50ms, [loop] { uv_stop(loop); });
  uv_run(loop, UV_RUN_DEFAULT);
  std::cout << fired << " timers fired\n";
}
