#pragma once

#include <memory>
#include <mutex>
#include <string>

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's SSL_CTX

namespace tickheap {

/// A server's certificate chain and key, from PEM files. It allows TLS 1.2 and later. Any thread.
class TlsContext {
 public:
  /// Throws `std::runtime_error` that names the file and what is wrong with it.
  TlsContext(std::string certificate_file, std::string key_file);

  /// Reads both files again, for new connections. If it throws, the old pair stays in use.
  void reload();

  std::shared_ptr<ssl_ctx_st> current() const;

 private:
  const std::string certificate_file_;
  const std::string key_file_;
  mutable std::mutex mutex_;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace tickheap
