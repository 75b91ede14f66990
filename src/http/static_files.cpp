#include "http/static_files.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "http/context.hpp"
#include "http/listing.hpp"

namespace tickheap::http::detail {
namespace {

using Kind = FileCache::Kind;

void fail(Exchange& exchange, Kind kind) {
  if (kind == Kind::unavailable) {
    exchange.message.become_error(503, "the file cannot be read just now");
  } else {
    exchange.message.become_error(kind == Kind::forbidden ? 403 : 404);
  }
}

/// Built from the decoded path, with single slashes: `//name/` would send a browser to another
/// host.
void redirect_to(const Request& request, Response& response, std::string path) {
  path.erase(std::ranges::unique(path, [](char a, char b) { return a == '/' && b == '/'; }).begin(),
             path.end());
  std::string location;
  append_percent_encoded(location, path, is_plain_path_char);
  if (!request.query_string().empty()) location.append("?").append(request.query_string());
  response.redirect(location, 301);
}

void redirect_to_folder(const Request& request, Response& response) {
  redirect_to(request, response, std::string(request.path()) + '/');
}

bool has_escaped_slash(std::string_view target) noexcept {
  target = target.substr(0, target.find_first_of("?#"));
  return target.contains("%2F") || target.contains("%2f");
}

/// A compressed copy that is older than its file would hide an edit. Some compressors copy only the
/// whole seconds of the file's time.
bool is_up_to_date(const File& copy, const File& original) noexcept {
  const timespec& made = copy.modified;
  if (made.tv_sec != original.modified.tv_sec) return made.tv_sec > original.modified.tv_sec;
  return made.tv_nsec == 0 || made.tv_nsec >= original.modified.tv_nsec;
}

}  // namespace

StaticFiles::StaticFiles(std::string_view prefix, std::shared_ptr<const FileRoot> root,
                         std::size_t cache_index, const FileOptions& options)
    : prefix_size_(prefix.size()),
      root_(std::move(root)),
      cache_index_(cache_index),
      list_folders_(options.list_folders) {
  if (prefix.contains("/:")) throw std::invalid_argument("a prefix cannot have a parameter");
}

std::string StaticFiles::common_fields(const FileOptions& options) {
  if (!is_field_value(options.cache_control))
    throw std::invalid_argument("cache_control has a control character");
  std::string fields =
      "Accept-Ranges: bytes\r\nVary: Accept-Encoding\r\nX-Content-Type-Options: nosniff\r\n";
  if (!options.cache_control.empty()) fields += "Cache-Control: " + options.cache_control + "\r\n";
  return fields;
}

const FileCache::Found& StaticFiles::find(Exchange& exchange, std::string_view path) const {
  return exchange.context.file_caches[cache_index_]->find(path, exchange.progress.first_byte_by);
}

void StaticFiles::serve(Request& request, Response& response) const {
  Exchange& exchange = Exchange::of(request);
  const std::string_view path = request.path().substr(prefix_size_);
  if (path.empty()) return redirect_to_folder(request, response);
  if (!exchange.parser.has_plain_path()) {
    // Each file has one spelling, so that a route, or a proxy's rule, for its path cannot be got
    // round.
    if (!FileRoot::is_public(path) || has_escaped_slash(request.target()))
      return fail(exchange, Kind::missing);
    if (path.contains("//")) return redirect_to(request, response, std::string(request.path()));
    if (path.back() == '/') return serve_index(exchange, path);
  }
  const FileCache::Found& found = find(exchange, path);
  if (found.kind == Kind::file) return serve_file(exchange, path, found.file);
  if (found.kind == Kind::folder) return redirect_to_folder(request, response);
  fail(exchange, found.kind);
}

void StaticFiles::serve_index(Exchange& exchange, std::string_view folder) const {
  const std::string path = std::string(folder).append("index.html");
  const FileCache::Found& index = find(exchange, path);
  if (index.kind == Kind::file) return serve_file(exchange, path, index.file);
  if (!list_folders_ || index.kind > Kind::missing) return fail(exchange, index.kind);
  if (const Kind kind = find(exchange, folder).kind; kind != Kind::folder)
    return fail(exchange, kind);
  exchange.continue_in_pool([this, &exchange, folder] {
    auto page = list_folder(*root_, std::string(folder), exchange.request.path());
    if (!page) return fail(exchange, Kind::missing);
    exchange.response.header("Cache-Control", "no-cache").html(std::move(*page));
  });
}

/// Replaces `file` with the compressed copy that the client likes best, if any, and names its
/// coding.
std::string_view StaticFiles::choose_coding(Exchange& exchange, std::string_view path,
                                            std::string_view accepted,
                                            std::shared_ptr<const File>& file) const {
  struct Coding {
    std::string_view name;
    std::string_view extension;
    int quality;
  };
  std::array codings{Coding{"br", ".br", quality_of("br", accepted)},
                     Coding{"gzip", ".gz", quality_of("gzip", accepted)}};
  if (codings[1].quality > codings[0].quality) std::swap(codings[0], codings[1]);
  for (const Coding& coding : codings) {
    if (coding.quality == 0) break;
    const FileCache::Found& copy = find(exchange, std::string(path).append(coding.extension));
    if (copy.kind != Kind::file || !is_up_to_date(*copy.file, *file)) continue;
    file = copy.file;
    return coding.name;
  }
  return {};
}

void StaticFiles::serve_file(Exchange& exchange, std::string_view path,
                             std::shared_ptr<const File> file) const {
  Message& message = exchange.message;
  const FileFields fields = FileFields::of(exchange.request.headers());
  const std::string_view media_type = file->media_type;
  const std::string_view coding =
      fields.accept_encoding ? choose_coding(exchange, path, *fields.accept_encoding, file) : "";

  ByteRange range{check_preconditions(fields, file->etag, file->last_modified), 0, file->size};
  if (range.status == 200 && fields.range && exchange.request.method() == "GET" &&
      range_applies(fields, file->etag, file->last_modified)) {
    range = parse_range(*fields.range, file->size);
  }
  if (range.status >= 400) {
    message.become_error(range.status);
    if (range.status == 416)
      message.fields = "Content-Range: bytes */" + std::to_string(file->size) + "\r\n";
    return;
  }

  message.status = range.status;
  message.media_type = media_type;
  message.content_fields = file->fields;
  if (!coding.empty() && range.status != 304)
    message.fields.append("Content-Encoding: ").append(coding).append("\r\n");
  if (range.status == 206) {
    message.fields.append("Content-Range: bytes ").append(std::to_string(range.offset)).append("-");
    message.fields.append(std::to_string(range.offset + range.length - 1)).append("/");
    message.fields.append(std::to_string(file->size)).append("\r\n");
  }
  message.content = {std::move(file), range.offset, range.length};
}

}  // namespace tickheap::http::detail
