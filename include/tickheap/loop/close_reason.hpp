#pragma once

#include <string_view>

namespace tickheap {

/// Why a connection ended. A protocol can add its own: `constexpr CloseReason kicked{"kicked"};`
class CloseReason {
 public:
  /// `name` must be a string literal.
  explicit constexpr CloseReason(const char* name) noexcept : name_(name) {}

  constexpr std::string_view name() const noexcept { return name_; }

  friend constexpr bool operator==(CloseReason a, CloseReason b) noexcept {
    return a.name() == b.name();
  }

 private:
  const char* name_;
};

namespace closed {

inline constexpr CloseReason done{"done"};                    ///< the conversation was complete
inline constexpr CloseReason by_peer{"peer_closed"};          ///< the peer ended its input
inline constexpr CloseReason reset{"peer_reset"};             ///< the connection broke
inline constexpr CloseReason idle_timeout{"idle_timeout"};    ///< nothing happened in time
inline constexpr CloseReason write_timeout{"write_timeout"};  ///< the peer stopped reading
inline constexpr CloseReason too_slow{"too_slow"};            ///< below the minimum rate
inline constexpr CloseReason overflow{"overflow"};            ///< a buffer passed its limit
inline constexpr CloseReason evicted{"evicted"};              ///< idle, and the room was needed
inline constexpr CloseReason file_error{"file_error"};        ///< a file being sent ended early
inline constexpr CloseReason tls_error{"tls_error"};          ///< a bad handshake or record
inline constexpr CloseReason error{"error"};                  ///< one of its callbacks threw
inline constexpr CloseReason shutdown{"shutdown"};            ///< the server is stopping

}  // namespace closed
}  // namespace tickheap
