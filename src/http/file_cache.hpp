#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "http/file_root.hpp"
#include "http/path_table.hpp"
#include "tickheap/loop/content.hpp"
#include "tickheap/loop/time.hpp"
#include "tickheap/timer.hpp"

namespace tickheap::http::detail {

/// One version of a regular file: a small one's bytes, or a large one's descriptor.
struct File : Content {
  std::uint64_t size = 0;
  timespec modified{};
  std::time_t last_modified = 0;  // never in the future
  std::string_view media_type;
  std::string etag;
  std::string fields;  // the lines that any reply with it has
};

/// What one loop knows of one served folder. An entry is checked with `stat` whenever the request
/// may be newer than the last check, so an edit is seen by the next request on any file system.
class FileCache {
 public:
  enum class Kind : std::uint8_t { file, folder, missing, forbidden, unavailable };

  struct Found {
    Kind kind = Kind::missing;
    std::shared_ptr<const File> file = nullptr;
  };

  /// `free_descriptor` is asked to close something when descriptors run out. The limits on what is
  /// kept are shared among `loops` caches.
  FileCache(std::shared_ptr<const FileRoot> root, std::string common_fields, TimerQueue& timers,
            std::size_t loops, Callback free_descriptor);

  /// What is at `path`, as of `not_before` or later. Valid until the next call.
  /// Pre: `FileRoot::is_public(path)`.
  const Found& find(std::string_view path, TimePoint not_before);

 private:
  /// What changes whenever a file does.
  struct Version {
    dev_t device = 0;
    ino_t inode = 0;
    off_t size = 0;
    std::int64_t modified = 0;
    std::int64_t changed = 0;

    static Version of(const struct stat& status) noexcept;
    bool operator==(const Version&) const = default;
  };

  struct Entry {
    Found found;
    Version version;  // zero if it cannot be trusted to show a change
    TimePoint checked_at = TimePoint::min();
  };

  void refresh(std::string_view path, Entry& entry);
  Found load(std::string_view path, Version& version);
  UniqueFd open(std::string_view path);
  void forget_all();
  void free_some();

  const std::shared_ptr<const FileRoot> root_;
  const std::string common_fields_;
  const Callback free_descriptor_;
  const std::size_t most_bytes_;
  const std::size_t most_descriptors_;
  PathTable<Entry> entries_;
  std::vector<PathTable<Entry>::Item> forgotten_;  // and not yet freed
  std::string full_path_;                          // kept for its room
  std::size_t bytes_ = 0;
  std::size_t descriptors_ = 0;
  Timer expiry_;
  Timer freeing_;
};

}  // namespace tickheap::http::detail
