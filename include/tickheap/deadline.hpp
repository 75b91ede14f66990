#pragma once

// Turning what callers say (a delay, a time, either with slack) into a deadline. All rounding and
// saturation happens here. Rounding is always up, so that no timer is early.

#include <chrono>
#include <climits>
#include <cstdint>
#include <limits>
#include <optional>
#include <ratio>
#include <type_traits>

#include "tickheap/detail/compiler.hpp"

namespace tickheap {

/// `std::chrono::ceil`, except that a value out of range saturates and NaN becomes zero.
template <class To, class Rep, class Period>
constexpr To saturating_ceil(std::chrono::duration<Rep, Period> from) noexcept {
  using Ratio = std::ratio_divide<Period, typename To::period>;
  using ToRep = typename To::rep;
  static_assert(std::is_integral_v<ToRep> && std::is_signed_v<ToRep>,
                "a clock must count in signed integers");
  if constexpr (std::is_floating_point_v<Rep>) {
    using Real = std::common_type_t<Rep, double>;
    const Real count = Real{from.count()} * Real{Ratio::num} / Real{Ratio::den};
    if (count >= static_cast<Real>(To::max().count())) return To::max();
    if (count <= static_cast<Real>(To::min().count())) return To::min();
    if (__builtin_isnan(count)) return To::zero();
    const auto whole = static_cast<ToRep>(count);
    return To(static_cast<Real>(whole) < count ? whole + 1 : whole);
  } else {
    // Whole multiples of the denominator first, so that only a result out of range overflows.
    using Wide = std::common_type_t<Rep, std::intmax_t>;
    const Wide count = from.count();
    const auto rest = static_cast<std::intmax_t>(count % Wide{Ratio::den}) * Ratio::num;
    const std::intmax_t rounded_rest = rest / Ratio::den + (rest % Ratio::den > 0 ? 1 : 0);
    ToRep result = 0;
    if (__builtin_mul_overflow(count / Wide{Ratio::den}, Ratio::num, &result) ||
        __builtin_add_overflow(result, rounded_rest, &result)) {
      return count > 0 ? To::max() : To::min();
    }
    return To(result);
  }
}

/// `time + delay`, rounded up to the clock's resolution and saturating at both ends.
template <class Clock, class Duration, class Rep, class Period>
constexpr auto saturating_add(std::chrono::time_point<Clock, Duration> time,
                              std::chrono::duration<Rep, Period> delay) noexcept {
  using TimePoint = std::chrono::time_point<Clock, Duration>;
  const auto ticks = saturating_ceil<Duration>(delay);
  typename Duration::rep sum = 0;
  if (__builtin_add_overflow(time.time_since_epoch().count(), ticks.count(), &sum)) {
    return ticks > Duration::zero() ? TimePoint::max() : TimePoint::min();
  }
  return TimePoint(Duration(sum));
}

/// The time from `now` to `deadline`: zero if it has passed, and never overflowing.
template <class TimePoint>
constexpr typename TimePoint::duration time_until(TimePoint deadline, TimePoint now) noexcept {
  using Duration = typename TimePoint::duration;
  typename Duration::rep left = 0;
  if (deadline <= now) return Duration::zero();
  const bool overflow = __builtin_sub_overflow(deadline.time_since_epoch().count(),
                                               now.time_since_epoch().count(), &left);
  return overflow ? Duration::max() : Duration(left);
}

/// The timeout to give `poll` or `epoll_wait`: milliseconds, rounded up and capped at `INT_MAX`,
/// or -1 if there is no deadline.
template <class TimePoint>
constexpr int poll_milliseconds(std::optional<TimePoint> deadline, TimePoint now) noexcept {
  using IntMilliseconds = std::chrono::duration<int, std::milli>;
  return deadline ? saturating_ceil<IntMilliseconds>(time_until(*deadline, now)).count() : -1;
}

/// A delay or a time that may be put off by up to `slack`. See `with_slack`.
template <class When, class Duration>
struct WithSlack {
  When when;
  Duration slack;
};

/// Lets a timer be up to `slack` late, never early, so that it can share a wake-up with others.
/// The deadline moves up to a multiple of the largest power of two of clock ticks within `slack`;
/// the grids of different slacks therefore coincide.
template <class When, class Rep, class Period>
constexpr auto with_slack(When when, std::chrono::duration<Rep, Period> slack) noexcept {
  return WithSlack<When, std::chrono::duration<Rep, Period>>{when, slack};
}

/// The deadline that a delay stands for. Only this form reads the clock.
template <class Clock, class Rep, class Period>
typename Clock::time_point deadline_on(const Clock& clock,
                                       std::chrono::duration<Rep, Period> delay) {
  return saturating_add(clock.now(), delay);
}

template <class Clock, class Duration>
constexpr typename Clock::time_point deadline_on(
    const Clock& /*clock*/,
    std::chrono::time_point<typename Clock::time_point::clock, Duration> time) noexcept {
  using TimePoint = typename Clock::time_point;
  return TimePoint(saturating_ceil<typename TimePoint::duration>(time.time_since_epoch()));
}

template <class Clock, class When, class Slack>
typename Clock::time_point deadline_on(const Clock& clock, WithSlack<When, Slack> loose) {
  using Duration = typename Clock::time_point::duration;
  const auto deadline = deadline_on(clock, loose.when);
  const auto slack = saturating_ceil<Duration>(loose.slack).count();
  if (slack <= 0) return deadline;
  const auto grid_mask = detail::low_bits(detail::bit_width(static_cast<std::uint64_t>(slack)) - 1);
  const auto ticks = static_cast<std::uint64_t>(deadline.time_since_epoch().count());
  const std::uint64_t to_next_grid_line = (0 - ticks) & grid_mask;
  return saturating_add(deadline, Duration(static_cast<typename Duration::rep>(to_next_grid_line)));
}

}  // namespace tickheap
