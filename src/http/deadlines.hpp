#pragma once

// The deadline of each phase, and what happens when it passes.

#include <array>
#include <utility>

#include "tickheap/http/options.hpp"
#include "tickheap/loop/tcp_connection.hpp"

namespace tickheap::http::detail {

struct Rule {
  Duration Timeouts::* timeout;
  Restart restart;
  int status;  // to reply with at expiry; 0 closes in silence
  CloseReason reason;
  bool evictable;
  /// Only the socket can tell whether the peer is acknowledging bytes, or has closed. So for these
  /// phases the connection is given the timeout once, and applies it itself.
  bool kept_by_connection;
};

// clang-format off
inline constexpr std::array<Rule, phase_names.size()> rules{{
  // phase       timeout             restart               status reason                  evictable
  /* opened  */ {&Timeouts::header,  Restart::none,        0,     closed::never_used,     true,  false},
  /* head    */ {&Timeouts::header,  Restart::none,        408,   closed::header_timeout, false, false},
  /* body    */ {&Timeouts::body,    Restart::none,        408,   closed::body_timeout,   false, false},
  /* handler */ {&Timeouts::handler, Restart::none,        503,   closed::error,          false, false},
  /* writing */ {&Timeouts::write,   Restart::none,        0,     closed::write_timeout,  false, true},
  /* idle    */ {&Timeouts::idle,    Restart::on_delivery, 0,     closed::idle_timeout,   true,  false},
  /* linger  */ {&Timeouts::linger,  Restart::on_delivery, 0,     closed::done,           false, true},
}};
// clang-format on

constexpr const Rule& rule_for(Phase phase) noexcept { return rules[std::to_underlying(phase)]; }

/// Once the server is shutting down, this replaces the timeouts of the evictable phases. A client
/// that is just then sending a request gets its reply, with `Connection: close`.
inline constexpr std::chrono::milliseconds shutdown_grace{200};

}  // namespace tickheap::http::detail
