// The server's side of CurveZMQ (ZeroMQ RFC 26), on libsodium's crypto_box.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "keys.hpp"

namespace dialgym::host::server {

inline const std::uint8_t* to_bytes(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

struct CurveCredentials {
  CurveKey secret_key;
  std::set<CurveKey> allowed_keys;  // The clients' public keys.
};

// One connection's state. Call process_hello, then process_initiate, then the rest. Bad input throws ProtocolError.
class CurveServer {
 public:
  // `credentials` must outlive it.
  explicit CurveServer(const CurveCredentials& credentials) : credentials_(&credentials) {}
  ~CurveServer();
  CurveServer(const CurveServer&) = delete;
  CurveServer& operator=(const CurveServer&) = delete;

  // Returns the WELCOME command.
  std::string process_hello(std::string_view command);
  // Verifies that the client holds the secret half of client_key(). Returns the client's metadata.
  std::string process_initiate(std::string_view command);

  const CurveKey& client_key() const { return client_key_; }
  bool is_client_allowed() const { return credentials_->allowed_keys.contains(client_key_); }

  std::string make_ready_command(std::string_view metadata);
  // Returns a MESSAGE command.
  std::string encrypt_message(std::uint8_t flags, std::string_view payload);
  // In place. Returns the plaintext within `command`: a byte of flags, then the payload.
  std::string_view decrypt_message(std::span<char> command);

 private:
  void check_client_nonce(std::string_view short_nonce);
  std::string make_encrypted_command(std::string_view name, std::string_view nonce_prefix, std::string_view head,
                                     std::string_view tail);

  const CurveCredentials* credentials_;
  CurveKey client_key_{}, client_transient_key_{};
  CurveKey transient_secret_key_{}, session_key_{};
  std::string cookie_;
  std::uint64_t server_nonce_ = 0;
  std::uint64_t min_client_nonce_ = 0;
};

}  // namespace dialgym::host::server
