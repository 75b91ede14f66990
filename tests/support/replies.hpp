#pragma once

// A strict reader of replies, written apart from the server so that it can judge it.

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tickheap::testing {

inline std::string request_for(std::string_view target, std::string_view fields = "",
                               std::string_view method = "GET") {
  return std::string(method) + " " + std::string(target) + " HTTP/1.1\r\nHost: test\r\n" +
         std::string(fields) + "\r\n";
}

struct ParsedReply {
  int status = 0;
  std::string head;
  std::string body;

  /// Empty if absent.
  std::string operator[](const std::string& name) const {
    const std::size_t start = head.find("\r\n" + name + ": ");
    if (start == std::string::npos) return {};
    const std::size_t value = start + name.size() + 4;
    return head.substr(value, head.find('\r', value) - value);
  }
};

/// Removes the first reply from `bytes`, if all of it is there.
inline std::optional<ParsedReply> take_reply(std::string& bytes, bool has_body = true) {
  std::size_t at = bytes.find("\r\n\r\n");
  if (at == std::string::npos) return std::nullopt;
  if (!bytes.starts_with("HTTP/1.1 "))
    throw std::runtime_error("not a reply: " + bytes.substr(0, 200));
  ParsedReply reply{std::stoi(bytes.substr(9, 3)), bytes.substr(0, at += 4), {}};
  if (has_body && reply["Transfer-Encoding"] == "chunked") {
    for (std::size_t size = 1; size > 0;) {
      const std::size_t data = bytes.find("\r\n", at) + 2;
      if (data < at) return std::nullopt;
      size = std::stoul(bytes.substr(at, data - at), nullptr, 16);
      at = data + size + 2;
      if (bytes.size() < at) return std::nullopt;
      if (bytes.compare(at - 2, 2, "\r\n") != 0) throw std::runtime_error("a bad chunk");
      reply.body.append(bytes, data, size);
    }
  } else if (has_body && !reply["Content-Length"].empty()) {
    const std::size_t size = std::stoul(reply["Content-Length"]);
    if (bytes.size() < at + size) return std::nullopt;
    reply.body = bytes.substr(at, size);
    at += size;
  }
  bytes.erase(0, at);
  return reply;
}

}  // namespace tickheap::testing
