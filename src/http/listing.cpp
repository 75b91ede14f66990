#include "http/listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <memory>
#include <tuple>
#include <vector>

#include "http/syntax.hpp"
#include "tickheap/http/response.hpp"

namespace tickheap::http::detail {
namespace {

struct Item {
  bool is_file;
  std::string name;
  off_t size;
};

struct CloseFolder {
  void operator()(DIR* folder) const noexcept { ::closedir(folder); }
};

std::vector<Item> read_items(const FileRoot& root, const std::string& path, DIR* folder) {
  std::vector<Item> items;
  while (const dirent* entry = ::readdir(folder)) {  // NOLINT(concurrency-mt-unsafe): ours alone
    const std::string name = entry->d_name;
    struct stat status{};
    if (!FileRoot::is_public("/" + name) ||
        ::fstatat(::dirfd(folder), name.c_str(), &status, 0) != 0)
      continue;
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) continue;
    const bool may_be_link = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
    if (may_be_link && !root.open(path + name)) continue;
    items.push_back({S_ISREG(status.st_mode), name, status.st_size});
  }
  std::ranges::sort(items, {}, [](const Item& item) { return std::tie(item.is_file, item.name); });
  return items;
}

}  // namespace

std::optional<std::string> list_folder(const FileRoot& root, const std::string& path,
                                       std::string_view title) {
  const UniqueFd opened = root.open(path);
  const std::unique_ptr<DIR, CloseFolder> folder(
      opened ? ::fdopendir(::fcntl(opened.get(), F_DUPFD_CLOEXEC, 0)) : nullptr);
  if (!folder) return std::nullopt;

  std::string page =
      "<!doctype html>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<style>:root{color-scheme:light dark}body{font:1rem/1.6 system-ui,sans-serif;margin:2rem}"
      "td+td{text-align:right;padding-left:2rem}a{white-space:pre-wrap}</style>\n";
  page +=
      "<title>" + escape_html(title) + "</title>\n<h1>" + escape_html(title) + "</h1>\n<table>\n";
  if (path != "/") page += "<tr><td><a href=\"../\">../</a><td>\n";
  for (const Item& item : read_items(root, path, folder.get())) {
    const std::string name = item.is_file ? item.name : item.name + "/";
    page += "<tr><td><a href=\"";
    append_percent_encoded(page, name, is_plain_path_char);
    page += "\">" + escape_html(name) + "</a><td>" +
            (item.is_file ? std::to_string(item.size) : "") + "\n";
  }
  return page + "</table>\n";
}

}  // namespace tickheap::http::detail
