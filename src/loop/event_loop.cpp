#include "tickheap/loop/event_loop.hpp"

#include <sys/timerfd.h>

#include <cassert>

#include "loop/errors.hpp"
#include "tickheap/detail/scope_exit.hpp"

namespace tickheap {
namespace {

// The most that one turn does of each kind of work.
constexpr std::size_t max_events = 256;
constexpr std::size_t max_timers = 128;
constexpr std::size_t max_revisits = 256;

// The least that due timers get of a turn.
constexpr std::size_t min_timers = 16;
constexpr std::chrono::microseconds least_time_for_timers{250};

/// A connection spans three cache lines, and with thousands of them each is cold.
void prefetch_handler(const void* handler) noexcept {
  if (handler == nullptr) return;
  for (const int offset : {0, 64, 128})
    detail::prefetch(static_cast<const char*>(handler) + offset);
}

const char* why_unwatchable(int error) noexcept {
  switch (error) {
    case EPERM: return "cannot watch a file, since it is always ready";
    case EEXIST: return "a loop can watch a descriptor only once";
    default: return "cannot watch the descriptor";
  }
}

/// Marks the calling thread as the one that runs the loop, for a scope.
auto running_in(std::atomic<std::thread::id>& runner) {
  [[maybe_unused]] const auto previous = runner.exchange(std::this_thread::get_id());
  assert(previous == std::thread::id() && "the loop is already running");
  return detail::ScopeExit([&runner] { runner.store({}, std::memory_order_release); });
}

}  // namespace

EventLoop::EventLoop()
    : epoll_(detail::checked(::epoll_create1(EPOLL_CLOEXEC), "cannot create an epoll descriptor")),
      alarm_(detail::checked(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                             "cannot create a timerfd")),
      woke_at_(steady_now()),
      mailbox_(std::make_shared<Mailbox>()),
      events_(max_events) {
  // These two only end the wait, so they need no handler.
  control(EPOLL_CTL_ADD, alarm_.get(), EPOLLIN | EPOLLET, nullptr);
  control(EPOLL_CTL_ADD, mailbox_->event_.get(), EPOLLIN | EPOLLET, nullptr);
}

// Whatever user code holds is destroyed first, while the loop can still be called.
EventLoop::~EventLoop() {
  mailbox_->close();
  posted_.clear();
  while (!spawned_.empty()) {
    const Task<> task = std::move(spawned_.front());
    spawned_.pop_front();
  }
  timers_.clear();
}

void EventLoop::run() {
  const auto running = running_in(mailbox_->runner_);
  while (!(stopping_.load(std::memory_order_relaxed) && stopping_.exchange(false))) turn();
}

void EventLoop::run_once() {
  const auto running = running_in(mailbox_->runner_);
  turn();
}

void EventLoop::stop() noexcept {
  const std::shared_ptr<Mailbox> mailbox = mailbox_;  // the loop may be gone as soon as it is told
  stopping_ = true;
  mailbox->wake();
}

void EventLoop::turn() {
  if (next_event_ == event_count_) wait();
  serve_descriptors();
  run_posted();
  run_timers();
  run_revisits();
}

void EventLoop::wait() {
  const bool has_work = !revisits_.empty() || !posted_.empty() || mailbox_->has_work_;
  const int timeout = has_work || !set_alarm() ? 0 : -1;
  const int count = ::epoll_wait(epoll_.get(), events_.data(), max_events, timeout);
  if (count < 0 && errno != EINTR) detail::checked(count, "epoll_wait failed");
  event_count_ = static_cast<std::size_t>(std::max(count, 0));
  next_event_ = 0;
  woke_at_ = steady_now();
}

// A timerfd, and not epoll's own timeout, because the kernel lets that run late by a thousandth of
// the wait. It is set only when it has rung or must ring sooner. Returns false if a timer is due.
bool EventLoop::set_alarm() {
  const TimePoint wakeup = timers_.next_wakeup().value_or(never);
  if (wakeup <= woke_at_) return false;
  if (alarm_at_ <= woke_at_) alarm_at_ = never;
  if (wakeup >= alarm_at_) return true;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(wakeup.time_since_epoch());
  const itimerspec when{{}, {seconds.count(), (wakeup.time_since_epoch() - seconds).count()}};
  detail::checked(::timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &when, nullptr),
                  "cannot set the timerfd");
  alarm_at_ = wakeup;
  return true;
}

void EventLoop::serve_descriptors() {
  while (next_event_ < event_count_) {
    const epoll_event event = events_[next_event_++];
    if (next_event_ < event_count_) prefetch_handler(events_[next_event_].data.ptr);
    if (auto* handler = static_cast<IoHandler*>(event.data.ptr)) handler->on_ready(event.events);
  }
}

void EventLoop::run_posted() {
  if (posted_.empty() && mailbox_->has_work_) mailbox_->take(posted_);
  while (next_posted_ < posted_.size()) {
    if (const Callback work = std::move(posted_[next_posted_++])) work();
  }
  posted_.clear();
  next_posted_ = 0;
}

// Closing a connection takes a thousand times as long as firing its timer. So a backlog of timers
// is rationed by what the last ones cost: it gets as long as all else has had since, or a minimum.
void EventLoop::run_timers() {
  const TimePoint began = steady_now();
  const Duration share = std::max<Duration>(began - backlog_served_at_, least_time_for_timers);
  const std::size_t budget =
      std::clamp(static_cast<std::size_t>(share / timer_cost_), min_timers, max_timers);
  // It grows with what this turn added, so that busy descriptors cannot outrun the timers.
  const std::size_t added = std::max(timers_.size(), timers_left_) - timers_left_;
  const std::size_t fired = timers_.tick(woke_at_, budget + added);
  timers_left_ = timers_.size();
  if (fired < min_timers) return;
  backlog_served_at_ = steady_now();
  timer_cost_ = (backlog_served_at_ - began) / static_cast<Duration::rep>(fired) + Duration(1);
}

void EventLoop::run_revisits() {
  if (revisits_.empty()) return;
  const std::size_t end = std::min(revisits_.size(), next_revisit_ + max_revisits);
  while (next_revisit_ < end) {
    IoHandler* handler = revisits_[next_revisit_++];
    if (handler == nullptr) continue;
    handler->revisit_position_ = 0;
    handler->on_ready(0);
  }
  // Closing up the queue only when half of it is spent keeps that linear overall.
  if (2 * next_revisit_ < revisits_.size()) return;
  revisits_.erase(revisits_.begin(), revisits_.begin() + static_cast<std::ptrdiff_t>(end));
  for (IoHandler* handler : revisits_) {
    if (handler != nullptr) handler->revisit_position_ -= static_cast<std::uint32_t>(end);
  }
  next_revisit_ = 0;
}

void EventLoop::revisit(IoHandler& handler) {
  check_thread();
  if (handler.revisit_position_ != 0) return;
  revisits_.push_back(&handler);
  handler.revisit_position_ = static_cast<std::uint32_t>(revisits_.size());
}

void EventLoop::spawn(Task<> task) {
  check_thread();
  const auto entry = spawned_.insert(spawned_.end(), std::move(task));
  const auto reap = [this, entry] {
    Task<> finished = std::move(*entry);
    spawned_.erase(entry);
    finished.result();
  };
  // A task's end is no place to throw, so one that ends later is reaped from the mailbox.
  if (entry->start([this, reap] { post(reap); })) reap();
}

void EventLoop::attach(int fd, std::uint32_t events, IoHandler& handler) {
  control(EPOLL_CTL_ADD, fd, events, &handler);
}

void EventLoop::modify(int fd, std::uint32_t events, IoHandler& handler) {
  control(EPOLL_CTL_MOD, fd, events, &handler);
}

void EventLoop::detach(int fd, IoHandler& handler) noexcept {
  check_thread();
  if (const std::uint32_t position = std::exchange(handler.revisit_position_, 0)) {
    revisits_[position - 1] = nullptr;
  }
  if (fd < 0) return;
  // Closing is not enough: the registration lasts while any copy is open, as after a fork.
  ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
  for (std::size_t i = next_event_; i < event_count_; ++i) {
    if (events_[i].data.ptr == &handler) events_[i].data.ptr = nullptr;
  }
}

void EventLoop::control(int operation, int fd, std::uint32_t events, IoHandler* handler) {
  check_thread();
  epoll_event event{events, {handler}};
  const int result = ::epoll_ctl(epoll_.get(), operation, fd, &event);
  detail::checked(result, why_unwatchable(errno));
}

void EventLoop::check_thread() const noexcept {
  assert((mailbox_->in_loop_thread() || mailbox_->runner_.load() == std::thread::id()) &&
         "only post and stop may be called from another thread");
}

}  // namespace tickheap
