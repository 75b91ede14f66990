#include "tickheap/loop/watch.hpp"

#include <sys/signalfd.h>

#include <csignal>

#include "loop/errors.hpp"
#include "tickheap/detail/scope_exit.hpp"

namespace tickheap {

class Watch::State final : public IoHandler {
 public:
  State(EventLoop& loop, int fd, Function<void(Ready)> callback)
      : loop_(loop), fd_(fd), callback_(std::move(callback)) {}

  // With no interest the descriptor leaves epoll, which would otherwise go on reporting hang-ups.
  void set_interest(Interest interest) {
    if (interest == interest_) return;
    const std::uint32_t events = (interest == Interest::write ? 0U : std::uint32_t{EPOLLIN}) |
                                 (interest == Interest::read ? 0U : std::uint32_t{EPOLLOUT});
    if (interest == Interest::none) {
      loop_.detach(fd_, *this);
    } else if (interest_ == Interest::none) {
      loop_.attach(fd_, events, *this);
    } else {
      loop_.modify(fd_, events, *this);
    }
    interest_ = interest;
  }

  /// A running callback keeps its state until it returns.
  void release() noexcept {
    if (interest_ != Interest::none) loop_.detach(fd_, *this);
    released_ = true;
    if (!running_) delete this;
  }

  void on_ready(std::uint32_t events) override {
    const bool failed = (events & (EPOLLERR | EPOLLHUP)) != 0;
    running_ = true;
    const detail::ScopeExit finish([this] {
      running_ = false;
      if (released_) delete this;
    });
    callback_({failed || (events & EPOLLIN) != 0, failed || (events & EPOLLOUT) != 0});
  }

 private:
  EventLoop& loop_;
  int fd_;
  Interest interest_ = Interest::none;
  bool running_ = false;
  bool released_ = false;
  Function<void(Ready)> callback_;
};

void Watch::Release::operator()(State* state) const noexcept { state->release(); }

Watch::Watch(EventLoop& loop, int fd, Interest interest, Function<void(Ready)> callback)
    : state_(new State(loop, fd, std::move(callback))) {
  set_interest(interest);
}

void Watch::set_interest(Interest interest) { state_->set_interest(interest); }

namespace {

sigset_t set_of(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) detail::checked(sigaddset(&set, signal), "not a signal");
  return set;
}

}  // namespace

SignalWatch::SignalWatch(EventLoop& loop, const std::vector<int>& signals,
                         Function<void(int)> callback) {
  const sigset_t set = set_of(signals);
  fd_.reset(
      detail::checked(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "cannot open a signalfd"));
  watch_ = Watch(loop, fd_.get(), Interest::read,
                 [fd = fd_.get(), callback = std::move(callback)](Ready /*ready*/) {
                   signalfd_siginfo info{};
                   if (::read(fd, &info, sizeof info) > 0)
                     callback(static_cast<int>(info.ssi_signo));
                 });
  newly_blocked_ = signals;
  sigset_t before;
  ::pthread_sigmask(SIG_BLOCK, &set, &before);
  std::erase_if(newly_blocked_, [&](int signal) { return sigismember(&before, signal) == 1; });
}

SignalWatch::~SignalWatch() {
  // Signals that came while it was watching were its own, and must not strike once unblocked.
  signalfd_siginfo info{};
  while (::read(fd_.get(), &info, sizeof info) > 0) {
  }
  const sigset_t set = set_of(newly_blocked_);
  ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

}  // namespace tickheap
