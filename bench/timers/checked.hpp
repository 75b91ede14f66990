#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "timers/workload.hpp"

namespace bench {

/// A contender that wraps another, and throws unless each live timer fires once, on time to within
/// the rounding of a millisecond clock.
class Checked {
 public:
  struct Calls {
    std::function<void(Id, Time, Nanos)> add;
    std::function<void(Id, Time, Nanos)> adjust;
    std::function<void(Id)> cancel;
    std::function<long(Time)> expire;
  };

  template <class Contender>
  static Calls make(const Setup& setup) {
    const auto contender = std::make_shared<Contender>(setup);
    return {std::bind_front(&Contender::add, contender),
            std::bind_front(&Contender::adjust, contender),
            std::bind_front(&Contender::cancel, contender),
            std::bind_front(&Contender::expire, contender)};
  }

  /// Which contender to wrap. It is chosen at run time so that the workloads are compiled only
  /// once.
  static inline Calls (*make_next)(const Setup&) = nullptr;

  explicit Checked(const Setup& setup) : inner_(make_next(setup)), deadlines_(setup.timers, idle) {}

  void add(Id id, Time now, Nanos timeout) {
    deadlines_[id] = now + timeout;
    inner_.add(id, now, timeout);
  }

  void adjust(Id id, Time now, Nanos timeout) {
    deadlines_[id] = now + timeout;
    inner_.adjust(id, now, timeout);
  }

  void cancel(Id id) {
    deadlines_[id] = idle;
    inner_.cancel(id);
  }

  long expire(Time now) {
    const Id* id = next_fired;
    const long wait = inner_.expire(now);
    for (; id != next_fired; ++id) {
      if (deadlines_[*id] > now + rounding) throw std::logic_error("a timer fired early, or twice");
      deadlines_[*id] = idle;
    }
    for (const Time deadline : deadlines_) {
      if (deadline < now - rounding) throw std::logic_error("a due timer did not fire");
    }
    return wait;
  }

 private:
  static constexpr Time idle = Time::max();
  static constexpr std::chrono::milliseconds rounding{2};

  Calls inner_;
  std::vector<Time> deadlines_;
};

}  // namespace bench
