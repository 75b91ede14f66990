// The whole timer layer, built as C++17 with no exceptions and no RTTI.

#include <tickheap/clocks.hpp>
#include <tickheap/guarded.hpp>
#include <tickheap/heaptimer.h>
#include <tickheap/min_heap.hpp>
#include <tickheap/periodic_timer.hpp>
#include <tickheap/timer_counters.hpp>
#include <tickheap/timer_thread.hpp>

template class tickheap::BasicTimerQueue<tickheap::BootClock, tickheap::TimerCounters>;
template class tickheap::BasicPeriodicTimer<tickheap::TimerQueue>;
template class tickheap::BasicConcurrentTimerQueue<>;
template class tickheap::BasicTimerThread<>;
template class tickheap::MinHeap<int>;

int main() {
  tickheap::BasicTimerQueue<tickheap::ManualClock> timers;
  const auto runs = std::make_shared<int>();
  const tickheap::BasicPeriodicTimer timer(timers, MS(10),
                                           tickheap::guarded(runs, [](int& count) { ++count; }));
  timers.clock().advance(MS(10));
  timers.tick();
  return *runs == 1 ? 0 : 1;
}
