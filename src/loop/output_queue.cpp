#include "loop/output_queue.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace tickheap::detail {
namespace {

/// Up to here, a copy is cheaper than a system call of its own.
constexpr std::uint64_t copy_limit = std::uint64_t{32} << 10;
/// Up to here, a range of a file is read, so that it shares one write with what comes before.
constexpr std::uint64_t read_limit = std::uint64_t{8} << 10;

std::string_view bytes_of(const ContentRange& range, std::uint64_t length) {
  return std::string_view(range.content->bytes).substr(range.offset, length);
}

}  // namespace

void OutputQueue::append(ContentRange&& range) {
  if (!range.content->file) range.length = bytes_of(range, range.length).size();
  if (range.content->file && range.length <= read_limit && copied() <= copy_limit)
    read_from_file(range);
  if (range.length == 0) return;
  if (!range.content->file && range.length <= copy_limit) {
    append(bytes_of(range, range.length));
    return;
  }
  inserts_.push_back({bytes_.size(), std::move(range)});
  in_ranges_ += inserts_.back().range.length;
}

// What cannot be read stays in the range, and fails when its turn comes to be sent.
void OutputQueue::read_from_file(ContentRange& range) {
  std::array<char, read_limit> buffer;  // NOLINT(*-member-init): filled by pread
  const long result = ::pread(range.content->file.get(), buffer.data(), range.length,
                              static_cast<off_t>(range.offset));
  const auto bytes = static_cast<std::size_t>(std::max(result, 0L));
  bytes_.append(buffer.data(), bytes);
  range.offset += bytes;
  range.length -= bytes;
}

Transfer OutputQueue::send_some(Socket& socket, std::size_t limit) {
  const std::size_t end = inserts_.empty() ? bytes_.size() : inserts_.front().position;
  if (sent_ == end) return send_range(socket, limit);
  const std::string_view bytes(bytes_.data() + sent_, std::min(end - sent_, limit));
  const Transfer sent = socket.send(bytes, !inserts_.empty());
  sent_ += sent.bytes;
  if (2 * sent_ >= bytes_.size()) drop_sent();
  return sent;
}

Transfer OutputQueue::send_range(Socket& socket, std::size_t limit) {
  ContentRange& range = inserts_.front().range;
  const std::size_t length = std::min<std::uint64_t>(range.length, limit);
  const Transfer sent = range.content->file
                            ? socket.send_file(range.content->file.get(), range.offset, length)
                            : socket.send(bytes_of(range, length), false);
  range.offset += sent.bytes;
  range.length -= sent.bytes;
  in_ranges_ -= sent.bytes;
  if (range.length == 0) inserts_.erase(inserts_.begin());
  return sent;
}

void OutputQueue::drop_sent() {
  bytes_.erase(0, sent_);
  for (Insert& insert : inserts_) insert.position -= sent_;
  sent_ = 0;
}

}  // namespace tickheap::detail
