#include "curve.hpp"

#include <sodium.h>

#include <algorithm>
#include <limits>

#include <boost/endian/conversion.hpp>

#include "protocol_error.hpp"

namespace dialgym::host::server {
namespace {

constexpr std::size_t key_bytes = crypto_box_PUBLICKEYBYTES;
constexpr std::size_t mac_bytes = crypto_box_MACBYTES;
constexpr std::size_t short_nonce_bytes = 8;
constexpr std::size_t long_nonce_bytes = 16;
constexpr std::size_t cookie_bytes = 96;
constexpr std::size_t hello_padding_bytes = 72;
constexpr std::size_t hello_signature_bytes = 64;
constexpr std::string_view message_name = "\7MESSAGE";

using Nonce = std::array<std::uint8_t, crypto_box_NONCEBYTES>;

std::uint8_t* to_writable_bytes(char* text) { return reinterpret_cast<std::uint8_t*>(text); }
std::string_view to_text(const CurveKey& key) { return {reinterpret_cast<const char*>(key.data()), key.size()}; }

void require(bool condition, const char* message) {
  if (!condition) throw ProtocolError(message);
}

// Removes the first `count` bytes from `input`, and returns them.
std::string_view take_bytes(std::string_view& input, std::size_t count) {
  require(input.size() >= count, "truncated CurveZMQ command");
  const std::string_view bytes = input.substr(0, count);
  input.remove_prefix(count);
  return bytes;
}

void take_prefix(std::string_view& input, std::string_view expected) {
  require(take_bytes(input, expected.size()) == expected, "unexpected CurveZMQ command or version");
}

CurveKey take_key(std::string_view& input) {
  CurveKey key;
  std::ranges::copy(take_bytes(input, key_bytes), key.begin());
  return key;
}

// The sizes of `prefix` and `suffix` add up to a nonce's.
Nonce make_nonce(std::string_view prefix, std::string_view suffix) {
  Nonce nonce{};
  std::ranges::copy(suffix, std::ranges::copy(prefix, nonce.begin()).out);
  return nonce;
}

std::string generate_random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  randombytes_buf(bytes.data(), count);
  return bytes;
}

std::string open_box(std::string_view box, const Nonce& nonce, const CurveKey& public_key, const CurveKey& secret_key) {
  require(box.size() >= mac_bytes, "truncated CurveZMQ box");
  std::string plaintext(box.size() - mac_bytes, '\0');
  require(crypto_box_open_easy(to_writable_bytes(plaintext.data()), to_bytes(box), box.size(), nonce.data(),
                               public_key.data(), secret_key.data()) == 0,
          "a CurveZMQ box failed authentication");
  return plaintext;
}

}  // namespace

CurveServer::~CurveServer() {
  sodium_memzero(transient_secret_key_.data(), key_bytes);
  sodium_memzero(session_key_.data(), key_bytes);
}

std::string CurveServer::process_hello(std::string_view command) {
  take_prefix(command, std::string_view("\5HELLO\1\0", 8));
  take_bytes(command, hello_padding_bytes);
  client_transient_key_ = take_key(command);
  const std::string_view short_nonce = take_bytes(command, short_nonce_bytes);
  check_client_nonce(short_nonce);
  require(open_box(command, make_nonce("CurveZMQHELLO---", short_nonce), client_transient_key_,
                   credentials_->secret_key) == std::string(hello_signature_bytes, '\0'),
          "invalid HELLO signature");

  CurveKey transient_public_key;
  crypto_box_keypair(transient_public_key.data(), transient_secret_key_.data());
  // The cookie is opaque to the client. This object keeps the state that it would hold, so it is a random token.
  cookie_ = generate_random_bytes(cookie_bytes);
  const std::string plaintext = std::string(to_text(transient_public_key)) + cookie_;
  const std::string long_nonce = generate_random_bytes(long_nonce_bytes);
  std::string box(plaintext.size() + mac_bytes, '\0');
  require(crypto_box_easy(to_writable_bytes(box.data()), to_bytes(plaintext), plaintext.size(),
                          make_nonce("WELCOME-", long_nonce).data(), client_transient_key_.data(),
                          credentials_->secret_key.data()) == 0,
          "invalid transient key");
  return "\7WELCOME" + long_nonce + box;
}

std::string CurveServer::process_initiate(std::string_view command) {
  take_prefix(command, "\10INITIATE");
  require(sodium_memcmp(take_bytes(command, cookie_bytes).data(), cookie_.data(), cookie_bytes) == 0, "wrong cookie");
  const std::string_view short_nonce = take_bytes(command, short_nonce_bytes);
  check_client_nonce(short_nonce);
  const std::string plaintext =
      open_box(command, make_nonce("CurveZMQINITIATE", short_nonce), client_transient_key_, transient_secret_key_);

  // The vouch binds the client's permanent key to its transient key and to this server.
  std::string_view fields = plaintext;
  const CurveKey client_key = take_key(fields);
  const Nonce vouch_nonce = make_nonce("VOUCH---", take_bytes(fields, long_nonce_bytes));
  const std::string vouch =
      open_box(take_bytes(fields, (2 * key_bytes) + mac_bytes), vouch_nonce, client_key, transient_secret_key_);
  CurveKey server_key;
  crypto_scalarmult_base(server_key.data(), credentials_->secret_key.data());
  require(vouch.starts_with(to_text(client_transient_key_)) && vouch.ends_with(to_text(server_key)), "invalid vouch");

  require(crypto_box_beforenm(session_key_.data(), client_transient_key_.data(), transient_secret_key_.data()) == 0,
          "invalid transient key");
  sodium_memzero(transient_secret_key_.data(), key_bytes);
  client_key_ = client_key;
  return std::string(fields);
}

std::string CurveServer::make_ready_command(std::string_view metadata) {
  return make_encrypted_command("\5READY", "CurveZMQREADY---", {}, metadata);
}

std::string CurveServer::encrypt_message(std::uint8_t flags, std::string_view payload) {
  return make_encrypted_command(message_name, "CurveZMQMESSAGES", std::string(1, static_cast<char>(flags)), payload);
}

std::string_view CurveServer::decrypt_message(std::span<char> command) {
  std::string_view fields(command);
  take_prefix(fields, message_name);
  const std::string_view short_nonce = take_bytes(fields, short_nonce_bytes);
  check_client_nonce(short_nonce);
  const std::uint8_t* mac = to_bytes(take_bytes(fields, mac_bytes));
  require(!fields.empty(), "MESSAGE has no flags");
  std::uint8_t* text = to_writable_bytes(command.last(fields.size()).data());
  require(
      crypto_box_open_detached_afternm(text, text, mac, fields.size(),
                                       make_nonce("CurveZMQMESSAGEC", short_nonce).data(), session_key_.data()) == 0,
      "a MESSAGE failed authentication");
  return fields;
}

// Nonces must increase, which rejects replayed and reordered commands.
void CurveServer::check_client_nonce(std::string_view short_nonce) {
  const std::uint64_t nonce = boost::endian::load_big_u64(to_bytes(short_nonce));
  require(nonce >= min_client_nonce_ && nonce < std::numeric_limits<std::uint64_t>::max(), "nonce out of order");
  min_client_nonce_ = nonce + 1;
}

// The name, a new short nonce, and a box of `head` followed by `tail`.
std::string CurveServer::make_encrypted_command(std::string_view name, std::string_view nonce_prefix,
                                                std::string_view head, std::string_view tail) {
  std::string short_nonce(short_nonce_bytes, '\0');
  boost::endian::store_big_u64(to_writable_bytes(short_nonce.data()), ++server_nonce_);
  const std::size_t mac_offset = name.size() + short_nonce_bytes;
  const std::size_t text_bytes = head.size() + tail.size();
  std::string command;
  command.reserve(mac_offset + mac_bytes + text_bytes);
  command.append(name).append(short_nonce).append(mac_bytes, '\0').append(head).append(tail);
  std::uint8_t* mac = to_writable_bytes(&command[mac_offset]);
  crypto_box_detached_afternm(mac + mac_bytes, mac, mac + mac_bytes, text_bytes,
                              make_nonce(nonce_prefix, short_nonce).data(), session_key_.data());
  return command;
}

}  // namespace dialgym::host::server
