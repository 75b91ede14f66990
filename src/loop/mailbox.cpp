#include "tickheap/loop/mailbox.hpp"

#include <sys/eventfd.h>

#include "loop/errors.hpp"

namespace tickheap {

Mailbox::Mailbox()
    : event_(
          detail::checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot create an eventfd")) {}

bool Mailbox::post(Callback work) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return false;
  work_.push_back(std::move(work));
  // The loop looks at the flag before it waits, so only another thread's first post must wake it.
  if (!has_work_.exchange(true) && !in_loop_thread()) wake();
  return true;
}

// The descriptor is edge-triggered, so it is never read.
void Mailbox::wake() const noexcept { ::eventfd_write(event_.get(), 1); }

void Mailbox::take(std::vector<Callback>& into) {
  const std::scoped_lock lock(mutex_);
  into.swap(work_);
  has_work_ = false;
}

std::vector<Callback> Mailbox::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  return std::move(work_);
}

}  // namespace tickheap
