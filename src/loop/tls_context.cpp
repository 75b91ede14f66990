#include "tickheap/loop/tls_context.hpp"

#include <unistd.h>

#include <stdexcept>
#include <system_error>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "loop/errors.hpp"

namespace tickheap {
namespace {

[[noreturn]] void refuse(const std::string& problem) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  throw std::runtime_error(problem + (reason != nullptr ? " (" + std::string(reason) + ")" : ""));
}

void require_readable(const char* what, const std::string& file) {
  detail::checked(::eaccess(file.c_str(), R_OK),
                  ("cannot read the TLS " + std::string(what) + " '" + file + "'").c_str());
}

}  // namespace

TlsContext::TlsContext(std::string certificate_file, std::string key_file)
    : certificate_file_(std::move(certificate_file)), key_file_(std::move(key_file)) {
  reload();
}

void TlsContext::reload() {
  require_readable("certificate", certificate_file_);
  require_readable("key", key_file_);
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* raw = context.get();
  if (raw == nullptr) refuse("cannot set up TLS");
  SSL_CTX_set_min_proto_version(raw, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(raw, "ECDHE+AESGCM:ECDHE+CHACHA20");  // for 1.2: forward secret, AEAD
  SSL_CTX_set_ciphersuites(raw,
                           "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:"
                           "TLS_CHACHA20_POLY1305_SHA256");
  SSL_CTX_set_options(
      raw, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
  SSL_CTX_set_mode(raw, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(raw, 1);
  SSL_CTX_set_session_cache_mode(raw, SSL_SESS_CACHE_OFF);  // tickets resume with no shared state
  // Without this, a key with a passphrase would make OpenSSL prompt on the terminal.
  SSL_CTX_set_default_passwd_cb(raw, [](char*, int, int, void*) { return -1; });

  // The key goes first, so that a mismatch shows in the last check and not as a bad key.
  if (SSL_CTX_use_PrivateKey_file(raw, key_file_.c_str(), SSL_FILETYPE_PEM) != 1) {
    refuse("'" + key_file_ + "' is not a PEM private key without a passphrase");
  }
  if (SSL_CTX_use_certificate_chain_file(raw, certificate_file_.c_str()) != 1) {
    refuse("'" + certificate_file_ + "' is not a usable PEM certificate");
  }
  if (SSL_CTX_check_private_key(raw) != 1) {
    ERR_clear_error();
    refuse("the key '" + key_file_ + "' does not match the certificate '" + certificate_file_ +
           "'");
  }
  const std::scoped_lock lock(mutex_);
  context_.swap(context);
}

std::shared_ptr<ssl_ctx_st> TlsContext::current() const {
  const std::scoped_lock lock(mutex_);
  return context_;
}

}  // namespace tickheap
