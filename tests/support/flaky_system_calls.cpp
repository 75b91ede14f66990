#include "support/flaky_system_calls.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <thread>

namespace {

std::atomic<std::thread::id> spared_thread;
std::atomic<int> interruptions = 0;

bool is_flaky() {
  const std::thread::id spared = spared_thread;
  return spared != std::thread::id() && spared != std::this_thread::get_id();
}

bool is_interrupted() {
  thread_local unsigned calls = 0;
  if (!is_flaky() || ++calls % 3 != 0) return false;
  ++interruptions;
  errno = EINTR;
  return true;
}

std::size_t shortened(std::size_t size) {
  return is_flaky() ? std::min<std::size_t>(size, size / 50 + 13) : size;
}

}  // namespace

namespace tickheap::testing {

FlakySystemCalls::FlakySystemCalls() { spared_thread = std::this_thread::get_id(); }
FlakySystemCalls::~FlakySystemCalls() { spared_thread = std::thread::id(); }
int FlakySystemCalls::faults() { return interruptions; }

}  // namespace tickheap::testing

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming)
extern "C" {

int __real_accept4(int fd, sockaddr* address, socklen_t* size, int flags);
long __real_recv(int fd, void* buffer, std::size_t size, int flags);
long __real_send(int fd, const void* bytes, std::size_t size, int flags);
long __real_sendfile(int fd, int file, off_t* offset, std::size_t size);

int __wrap_accept4(int fd, sockaddr* address, socklen_t* size, int flags) {
  return is_interrupted() ? -1 : __real_accept4(fd, address, size, flags);
}

long __wrap_recv(int fd, void* buffer, std::size_t size, int flags) {
  return is_interrupted() ? -1 : __real_recv(fd, buffer, size, flags);
}

long __wrap_send(int fd, const void* bytes, std::size_t size, int flags) {
  return is_interrupted() ? -1 : __real_send(fd, bytes, shortened(size), flags);
}

long __wrap_sendfile(int fd, int file, off_t* offset, std::size_t size) {
  return is_interrupted() ? -1 : __real_sendfile(fd, file, offset, shortened(size));
}
}
// NOLINTEND(*-reserved-identifier, *-identifier-naming)
