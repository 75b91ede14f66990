#include "timers/clock.hpp"

#include <dlfcn.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include <atomic>
#include <cerrno>

namespace bench {
namespace {

constexpr std::int64_t billion = 1'000'000'000;

ClockMode mode = ClockMode::real;
bool timerfd_refused = false;
std::atomic<std::int64_t> scheduled{1'000 * billion};
std::atomic<std::int64_t> skipped{0};
std::atomic<std::size_t> wakeup_count{0};

template <class F>
F* next_definition(const char* name) {
  return reinterpret_cast<F*>(::dlsym(RTLD_NEXT, name));
}

int real_clock_gettime(clockid_t clock, timespec* time) {
  static auto* const real = next_definition<int(clockid_t, timespec*)>("clock_gettime");
  return real(clock, time);
}

std::int64_t fake_time() {
  if (mode == ClockMode::simulated) return scheduled.load(std::memory_order_relaxed);
  return stopwatch().count() + skipped.load(std::memory_order_relaxed);
}

}  // namespace

void set_clock_mode(ClockMode new_mode) {
  mode = new_mode;
  skipped = scheduled - stopwatch().count();
}

Time skip(Nanos step) {
  const std::int64_t target = scheduled.fetch_add(step.count()) + step.count();
  if (mode == ClockMode::skipping) skipped += std::max<std::int64_t>(target - fake_time(), 0);
  return Time(Nanos(target));
}

Nanos stopwatch() {
  timespec time{};
  real_clock_gettime(CLOCK_MONOTONIC, &time);
  return Nanos(time.tv_sec * billion + time.tv_nsec);
}

void refuse_timerfd(bool refuse) { timerfd_refused = refuse; }
std::size_t wakeups() { return wakeup_count; }

}  // namespace bench

// NOLINTBEGIN(*-inconsistent-declaration-parameter-name)
extern "C" {

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (bench::mode == bench::ClockMode::real) return bench::real_clock_gettime(clock, time);
  const auto now = static_cast<std::uint64_t>(bench::fake_time());
  *time = {static_cast<time_t>(now / bench::billion), static_cast<long>(now % bench::billion)};
  return 0;
}

int gettimeofday(timeval* time, void* /*zone*/) noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  *time = {now.tv_sec, now.tv_nsec / 1000};
  return 0;
}

int epoll_pwait(int epoll, epoll_event* events, int most, int timeout, const sigset_t* mask) {
  if (bench::mode != bench::ClockMode::real) return 0;
  static auto* const real = bench::next_definition<decltype(epoll_pwait)>("epoll_pwait");
  const int count = real(epoll, events, most, timeout, mask);
  if (timeout != 0) ++bench::wakeup_count;
  return count;
}

int epoll_wait(int epoll, epoll_event* events, int most, int timeout) {
  return epoll_pwait(epoll, events, most, timeout, nullptr);
}

int timerfd_create(int clock, int flags) noexcept {
  static auto* const real = bench::next_definition<int(int, int)>("timerfd_create");
  errno = ENOSYS;
  return bench::timerfd_refused ? -1 : real(clock, flags);
}

int timerfd_settime(int fd, int flags, const itimerspec* value, itimerspec* old) noexcept {
  if (bench::mode != bench::ClockMode::real) return 0;
  static auto* const real =
      bench::next_definition<int(int, int, const itimerspec*, itimerspec*)>("timerfd_settime");
  return real(fd, flags, value, old);
}
}
// NOLINTEND(*-inconsistent-declaration-parameter-name)
