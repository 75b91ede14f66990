#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace tickheap::detail {

/// Returns a system call's result, or throws its `errno` as "`what`: cause".
inline int checked(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

/// The message of the exception being handled.
inline std::string describe_current_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

}  // namespace tickheap::detail
