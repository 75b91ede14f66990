#pragma once

namespace tickheap::testing {

/// While it lives, the socket calls of other threads are often interrupted, and their writes are
/// short. The linker sends those calls through flaky_system_calls.cpp.
class FlakySystemCalls {
 public:
  FlakySystemCalls();
  FlakySystemCalls(const FlakySystemCalls&) = delete;
  FlakySystemCalls& operator=(const FlakySystemCalls&) = delete;
  ~FlakySystemCalls();

  /// How many calls have been interrupted.
  static int faults();
};

}  // namespace tickheap::testing
