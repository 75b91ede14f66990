#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "http/exchange.hpp"
#include "http/file_cache.hpp"
#include "http/negotiation.hpp"

namespace tickheap::http::detail {

/// The handler for one served folder. Every loop uses it at once, each with its own cache.
class StaticFiles {
 public:
  StaticFiles(std::string_view prefix, std::shared_ptr<const FileRoot> root,
              std::size_t cache_index, const FileOptions& options);

  /// The field lines that every file is sent with.
  static std::string common_fields(const FileOptions& options);

  void serve(Request& request, Response& response) const;

 private:
  const FileCache::Found& find(Exchange& exchange, std::string_view path) const;
  void serve_index(Exchange& exchange, std::string_view folder) const;
  void serve_file(Exchange& exchange, std::string_view path,
                  std::shared_ptr<const File> file) const;
  std::string_view choose_coding(Exchange& exchange, std::string_view path,
                                 std::string_view accepted,
                                 std::shared_ptr<const File>& file) const;

  std::size_t prefix_size_;
  std::shared_ptr<const FileRoot> root_;
  std::size_t cache_index_;
  bool list_folders_;
};

}  // namespace tickheap::http::detail
