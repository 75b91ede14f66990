#include "http/file_cache.hpp"

#include <array>
#include <cerrno>
#include <charconv>

#include "http/http_date.hpp"
#include "http/media_types.hpp"
#include "loop/descriptor_table.hpp"

namespace tickheap::http::detail {
namespace {

constexpr std::size_t largest_in_memory = std::size_t{32} << 10;
constexpr std::size_t bytes_for_all_loops = std::size_t{128} << 20;
constexpr std::size_t bytes_per_entry = 512;

/// Everything is forgotten this often, which lets go of deleted files and of an idle server's
/// memory. Files in use go too: `stat` does not show that a folder above one has become a link to a
/// hidden place, and opening it again does.
constexpr std::chrono::seconds lifetime{5};

/// Freeing ten thousand files at once would hold up the loop for milliseconds.
constexpr std::size_t freed_per_turn = 256;

constexpr std::int64_t billion = 1'000'000'000;

std::int64_t nanoseconds(const timespec& time) noexcept {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * billion) +
         time.tv_nsec;
}

/// A file's times move in ticks, so one changed within the current tick could change again unseen.
bool is_settled(const timespec& changed, const timespec& now) noexcept {
  const std::int64_t tick = changed.tv_nsec == 0 ? 2 * billion : billion / 50;
  return changed.tv_sec < now.tv_sec - 3 || nanoseconds(changed) + tick < nanoseconds(now);
}

std::string etag_of(std::uint64_t size, std::uint64_t fingerprint) {
  std::array<char, 40> text{'"'};
  char* end = std::to_chars(&text[1], &text[17], size, 16).ptr;
  *end++ = '-';
  end = std::to_chars(end, end + 16, fingerprint, 16).ptr;
  *end++ = '"';
  return {text.data(), end};
}

bool read_whole(int fd, std::string& bytes) {
  for (std::size_t filled = 0; filled < bytes.size();) {
    const long count = ::read(fd, bytes.data() + filled, bytes.size() - filled);
    if (count < 0 && errno != EINTR) return false;
    if (count == 0) bytes.resize(filled);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return true;
}

FileCache::Kind kind_of_error(int error) noexcept {
  using enum FileCache::Kind;
  if (error == EACCES || error == EPERM) return forbidden;
  return error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG || error == ELOOP
             ? missing
             : unavailable;
}

std::size_t descriptors_to_keep(std::size_t loops) noexcept {
  // Half of what the server sets aside.
  return std::min<std::size_t>(tickheap::detail::descriptor_limit() / 32, 1024) / loops;
}

/// Among many files each is cold, and its first bytes can be on their way during the `stat`.
void prefetch_reply(const File& file) noexcept {
  constexpr std::size_t line = 64;
  for (const std::string* text : {&file.fields, &file.bytes}) {
    for (std::size_t at = 0; at < std::min(text->size(), 16 * line); at += line)
      tickheap::detail::prefetch(text->data() + at);
  }
}

}  // namespace

FileCache::Version FileCache::Version::of(const struct stat& status) noexcept {
  return {status.st_dev, status.st_ino, status.st_size, nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

FileCache::FileCache(std::shared_ptr<const FileRoot> root, std::string common_fields,
                     TimerQueue& timers, std::size_t loops, Callback free_descriptor)
    : root_(std::move(root)),
      common_fields_(std::move(common_fields)),
      free_descriptor_(std::move(free_descriptor)),
      most_bytes_(bytes_for_all_loops / loops),
      most_descriptors_(descriptors_to_keep(loops)),
      expiry_(timers),
      freeing_(timers) {}

const FileCache::Found& FileCache::find(std::string_view path, TimePoint not_before) {
  if (bytes_ > most_bytes_ || descriptors_ > most_descriptors_) forget_all();
  if (entries_.empty()) expiry_.start(lifetime, [this] { forget_all(); });
  const auto [entry, is_new] = entries_.find_or_add(path);
  if (is_new) bytes_ += bytes_per_entry + path.size();
  if (entry.checked_at < not_before) refresh(path, entry);
  return entry.found;
}

void FileCache::refresh(std::string_view path, Entry& entry) {
  const TimePoint now = steady_now();
  if (entry.found.file) prefetch_reply(*entry.found.file);
  full_path_.assign(root_->folder()).append(path);
  struct stat status{};
  if (::stat(full_path_.c_str(), &status) != 0) {
    entry.found = {kind_of_error(errno)};
    entry.version = {};
  } else if (Version::of(status) != entry.version) {
    entry.found = {};
    entry.version = {};
    // Opening a device can have effects of its own, so only these two kinds are opened.
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) entry.found = load(path, entry.version);
  }
  entry.checked_at = now;
}

FileCache::Found FileCache::load(std::string_view path, Version& version) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  UniqueFd fd = open(path);
  struct stat status{};
  if (!fd || ::fstat(fd.get(), &status) != 0) return {kind_of_error(errno)};
  if (!S_ISREG(status.st_mode)) return {S_ISDIR(status.st_mode) ? Kind::folder : Kind::missing};

  const auto file = std::make_shared<File>();
  file->size = static_cast<std::uint64_t>(status.st_size);
  const Version loaded = Version::of(status);
  if (file->size <= largest_in_memory) {
    file->bytes.resize(file->size);
    if (!read_whole(fd.get(), file->bytes)) return {Kind::unavailable};
    file->size = file->bytes.size();
    file->etag = etag_of(file->size, std::hash<std::string>()(file->bytes));
    bytes_ += file->size;
  } else {
    file->file = std::move(fd);
    // The change time moves on every write, even one that puts the modification time back.
    file->etag =
        etag_of(file->size, static_cast<std::uint64_t>(loaded.changed) ^ loaded.inode << 32);
    ++descriptors_;
  }
  file->modified = status.st_mtim;
  file->last_modified = std::min(status.st_mtim.tv_sec, now.tv_sec);
  file->media_type = media_type_of(path);
  file->fields = "ETag: " + file->etag +
                 "\r\nLast-Modified: " + format_http_date(file->last_modified) + "\r\n" +
                 common_fields_;
  bytes_ += file->fields.capacity();
  if (is_settled(status.st_ctim, now)) version = loaded;
  return {Kind::file, file};
}

UniqueFd FileCache::open(std::string_view path) {
  const auto ran_out = [](const UniqueFd& fd) {
    return !fd && (errno == EMFILE || errno == ENFILE);
  };
  UniqueFd fd = root_->open(path);
  if (!ran_out(fd)) return fd;
  for (auto& [name, entry] : entries_) entry = {};
  forgotten_.clear();
  descriptors_ = 0;
  for (int tries = 0; ran_out(fd = root_->open(path)) && tries < 4; ++tries) free_descriptor_();
  return fd;
}

void FileCache::forget_all() {
  forgotten_ = entries_.take_all();
  bytes_ = descriptors_ = 0;
  free_some();
}

void FileCache::free_some() {
  if (forgotten_.size() <= freed_per_turn) {
    forgotten_ = decltype(forgotten_)();
    return;
  }
  forgotten_.resize(forgotten_.size() - freed_per_turn);
  freeing_.start(Duration::zero(), [this] { free_some(); });
}

}  // namespace tickheap::http::detail
