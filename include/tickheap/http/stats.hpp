#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tickheap/loop/close_reason.hpp"
#include "tickheap/loop/time.hpp"

namespace tickheap {

namespace closed {

inline constexpr CloseReason never_used{"never_used"};  ///< no byte within the header timeout
inline constexpr CloseReason header_timeout{"header_timeout"};  ///< half a request head: 408
inline constexpr CloseReason body_timeout{"body_timeout"};      ///< a stalled request body: 408
inline constexpr CloseReason bad_request{"bad_request"};        ///< malformed or unsupported
inline constexpr CloseReason too_large{"too_large"};            ///< past a limit: 413, 414 or 431
inline constexpr CloseReason unread_body{"unread_body"};  ///< answered before its body was read

}  // namespace closed

namespace http {

/// What a connection is doing. It is in one phase at a time.
enum class Phase : std::uint8_t { opened, head, body, handler, writing, idle, linger };

inline constexpr std::array<std::string_view, 7> phase_names{"opened",  "head", "body",  "handler",
                                                             "writing", "idle", "linger"};

/// Every reason for which the server closes a connection.
inline constexpr std::array close_reasons{
    closed::done,       closed::by_peer,        closed::reset,        closed::idle_timeout,
    closed::never_used, closed::header_timeout, closed::body_timeout, closed::write_timeout,
    closed::too_slow,   closed::bad_request,    closed::too_large,    closed::unread_body,
    closed::overflow,   closed::evicted,        closed::file_error,   closed::tls_error,
    closed::error,      closed::shutdown};

/// Durations, counted in buckets that grow fourfold from about a microsecond to over a minute.
template <class Count>
struct BasicHistogram {
  static constexpr std::size_t bounded_buckets = 14;

  /// Bucket k holds what is below this, and not in an earlier bucket. The last has no bound.
  static constexpr Duration bound(std::size_t k) noexcept {
    return Duration(std::int64_t{1024} << (2 * k));
  }

  std::array<Count, bounded_buckets + 1> buckets{};
  Count total_nanoseconds{};
};

template <class Count>
struct BasicStats {
  static constexpr int first_status = 200;

  std::array<Count, phase_names.size()> connections{};  ///< open now, by phase
  std::array<Count, close_reasons.size()> closes{};     ///< in the order of `close_reasons`
  std::array<Count, 400> replies{};                     ///< by status, from `first_status`
  BasicHistogram<Count> latency;         ///< from a request's first byte to the end of its reply
  BasicHistogram<Count> timer_lateness;  ///< of the deadlines that expired
  BasicHistogram<Count> loop_lag;  ///< how long each turn kept its loop from looking for events
};

using Histogram = BasicHistogram<std::uint64_t>;
using Stats = BasicStats<std::uint64_t>;

}  // namespace http
}  // namespace tickheap
