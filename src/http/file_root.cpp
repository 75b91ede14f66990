#include "http/file_root.hpp"

#include <fcntl.h>

#include <cerrno>
#include <stdexcept>

#include "http/syntax.hpp"
#include "loop/errors.hpp"

namespace tickheap::http::detail {
namespace {

/// Opens one name at a time and follows no link below `root`, so none can be slipped in after a
/// check. (`openat2` would do this in one call, but systemd's hardening turns it off.) O_NONBLOCK
/// keeps a pipe from stopping the loop.
UniqueFd open_without_links(const std::string& root, std::string_view path) {
  UniqueFd at(::open((root + "/").c_str(), O_PATH | O_CLOEXEC));
  for (bool is_last = false; at && !is_last;) {
    is_last = !path.contains('/');
    const std::string name(take_until(path, '/'));
    if (name.empty() && !is_last) continue;
    const int how = is_last ? O_RDONLY | O_NONBLOCK | O_NOCTTY : O_PATH | O_DIRECTORY;
    at.reset(::openat(at.get(), name.empty() ? "." : name.c_str(), how | O_NOFOLLOW | O_CLOEXEC));
  }
  return at;
}

std::string without_last_slash(std::string path) {
  while (path.ends_with('/')) path.pop_back();
  return path;
}

}  // namespace

FileRoot::FileRoot(const std::filesystem::path& folder) {
  const std::string problem = "cannot serve '" + folder.string() + "'";
  if (folder.empty()) throw std::runtime_error(problem + ": the name is empty");
  folder_ = without_last_slash(std::filesystem::absolute(folder));
  while (folder_.ends_with("/.")) folder_.resize(folder_.size() - 2);
  tickheap::detail::checked(open("/").get(), problem.c_str());
}

bool FileRoot::is_public(std::string_view path) noexcept {
  if (!path.contains("/.")) return true;
  while (!path.empty()) {
    const std::string_view part = take_until(path, '/');
    if (part.starts_with('.') && part != ".well-known") return false;
  }
  return true;
}

UniqueFd FileRoot::open(std::string_view path) const {
  UniqueFd file = open_without_links(folder_, path);
  if (file || (errno != ELOOP && errno != ENOTDIR)) return file;

  std::error_code error;
  const std::string root = without_last_slash(std::filesystem::canonical(folder_ + "/", error));
  const std::string real =
      error ? "" : std::filesystem::canonical(folder_ + std::string(path), error).string();
  if (!error && (real + "/").starts_with(root + "/") && is_public(real.substr(root.size()))) {
    return open_without_links(root, real.substr(root.size()));
  }
  errno = error ? error.value() : ENOENT;
  return {};
}

}  // namespace tickheap::http::detail
