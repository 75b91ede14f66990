#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tickheap/loop/content.hpp"
#include "tickheap/loop/detail/socket.hpp"

namespace tickheap::detail {

/// What a connection has yet to send: copied bytes, with ranges of shared content in between.
class OutputQueue {
 public:
  bool empty() const noexcept { return size() == 0; }
  std::uint64_t size() const noexcept { return copied() + in_ranges_; }
  std::size_t copied() const noexcept { return bytes_.size() - sent_; }
  std::size_t capacity() const noexcept { return bytes_.capacity(); }

  void append(std::string_view bytes) { bytes_.append(bytes); }
  void append(ContentRange&& range);

  /// Makes one write, of at most `limit` bytes. Pre: not empty.
  Transfer send_some(Socket& socket, std::size_t limit);

 private:
  struct Insert {
    std::size_t position;  // in `bytes_`
    ContentRange range;
  };

  void read_from_file(ContentRange& range);
  Transfer send_range(Socket& socket, std::size_t limit);
  void drop_sent();

  std::string bytes_;
  std::size_t sent_ = 0;
  std::vector<Insert> inserts_;
  std::uint64_t in_ranges_ = 0;
};

}  // namespace tickheap::detail
