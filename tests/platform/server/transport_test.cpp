// What a well-behaved ZeroMQ client cannot produce. The Python tests cover interoperation with libzmq.
#include <sodium.h>

#include <gtest/gtest.h>

#include <dialgym/random.hpp>

#include "platform/server/protocol_error.hpp"
#include "platform/server/request_queue.hpp"
#include "platform/server/zmtp.hpp"

namespace dialgym::host::server {
namespace {

using namespace std::string_literals;

std::string make_greeting(std::string mechanism) {
  mechanism.resize(52);
  return "\xff\0\0\0\0\0\0\0\0\x7f\3\1"s + mechanism;
}

std::string make_frame(char flags, const std::string& body) {
  std::string frame{static_cast<char>(flags | 2)};
  for (int shift = 56; shift >= 0; shift -= 8) frame += static_cast<char>(body.size() >> shift);
  return frame + body;
}

std::string take_output(ZmtpStream& stream) {
  std::string output;
  while (stream.has_output()) {
    output += stream.peek_output()[0];
    stream.consume_output(stream.peek_output()[0].size());
  }
  return output;
}

std::optional<ZmtpMessage> feed_input(ZmtpStream& stream, const std::string& bytes) {
  stream.append_input(bytes);
  return stream.parse_message();
}

const std::string null_handshake = make_greeting("NULL") + make_frame(4, "\5READY\13Socket-Type\0\0\0\3REQ"s);

TEST(ZmtpStream, ParsesInputThatArrivesByteByByte) {
  ZmtpStream stream(nullptr);
  std::vector<ZmtpMessage> messages;
  for (const char byte : null_handshake + "\1\3tag\1\0"s + make_frame(0, "first") + "\0\6second"s) {
    if (auto message = feed_input(stream, {byte})) messages.push_back(*message);
  }
  ASSERT_EQ(messages.size(), 2);
  EXPECT_EQ(messages[0].envelope, (Envelope{"tag", ""}));
  EXPECT_EQ(messages[0].body, "first");
  EXPECT_EQ(messages[1].envelope, Envelope());
  EXPECT_EQ(messages[1].body, "second");
}

TEST(ZmtpStream, RejectsInvalidHandshakesAndOversizedFrames) {
  for (const std::string& input :
       {"GET / HTTP/1.1\r\n"s, make_greeting("PLAIN"), make_greeting("NULL") + make_frame(0, "request"),
        make_greeting("NULL") + make_frame(4, "\5READY\13Socket-Type\0\0\0\3PUB"s),
        make_greeting("NULL") + make_frame(4, "\5READY\13Socket-Type\xff\xff\xff\xffREQ"),
        make_greeting("NULL") + "\6\0\0\0\0\0\1\0\0"s, null_handshake + "\2" + std::string(8, '\xff')}) {
    ZmtpStream stream(nullptr);
    EXPECT_THROW(feed_input(stream, input), ProtocolError);
  }
}

TEST(ZmtpStream, QueuesOnePongForAPeerThatDoesNotRead) {
  ZmtpStream stream(nullptr);
  feed_input(stream, null_handshake);
  take_output(stream);
  for (int index = 0; index < 100; ++index) feed_input(stream, make_frame(4, "\4PING\0\0context"s));
  EXPECT_EQ(take_output(stream), "\4\14\4PONGcontext");
}

struct KeyPair {
  KeyPair() { crypto_box_keypair(public_key.data(), secret_key.data()); }
  CurveKey public_key{}, secret_key{};
};

std::string to_string(const CurveKey& key) { return {key.begin(), key.end()}; }
const std::uint8_t* to_bytes(const std::string& text) { return reinterpret_cast<const std::uint8_t*>(text.data()); }

std::string make_box(const std::string& text, const std::string& nonce, const CurveKey& recipient,
                     const KeyPair& sender) {
  std::vector<std::uint8_t> box(text.size() + crypto_box_MACBYTES);
  EXPECT_EQ(crypto_box_easy(box.data(), to_bytes(text), text.size(), to_bytes(nonce), recipient.data(),
                            sender.secret_key.data()),
            0);
  return {box.begin(), box.end()};
}

std::string make_short_nonce(char count) { return std::string(7, '\0') + count; }

// The client's side of RFC 26, after HELLO and WELCOME.
struct CurveClient {
  CurveClient() {
    const std::string nonce = make_short_nonce(1);
    feed_input(stream, make_greeting("CURVE"));
    take_output(stream);
    feed_input(stream, make_frame(4, "\5HELLO\1\0"s + std::string(72, '\0') + to_string(transient.public_key) + nonce +
                                         make_box(std::string(64, '\0'), "CurveZMQHELLO---" + nonce, server.public_key,
                                                  transient)));
    const std::string welcome = take_output(stream).substr(10);
    std::array<std::uint8_t, 128> text{};
    EXPECT_EQ(crypto_box_open_easy(text.data(), to_bytes(welcome.substr(16)), 144,
                                   to_bytes("WELCOME-" + welcome.substr(0, 16)), server.public_key.data(),
                                   transient.secret_key.data()),
              0);
    std::copy_n(text.begin(), 32, server_transient_key.begin());
    cookie.assign(text.begin() + 32, text.end());
  }

  std::string make_initiate(const CurveKey& claimed_key, const KeyPair& signer, const std::string& vouched) const {
    const std::string vouch_nonce(16, 'v');
    const std::string text = to_string(claimed_key) + vouch_nonce +
                             make_box(vouched, "VOUCH---" + vouch_nonce, server_transient_key, signer);
    const std::string nonce = make_short_nonce(2);
    return "\10INITIATE" + cookie + nonce + make_box(text, "CurveZMQINITIATE" + nonce, server_transient_key, transient);
  }
  std::string get_vouched_keys() const { return to_string(transient.public_key) + to_string(server.public_key); }
  std::string make_initiate() const { return make_initiate(allowed.public_key, allowed, get_vouched_keys()); }

  std::string make_message(char count, const std::string& body) const {
    const std::string nonce = make_short_nonce(count);
    return "\7MESSAGE" + nonce + make_box('\0' + body, "CurveZMQMESSAGEC" + nonce, server_transient_key, transient);
  }

  std::optional<ZmtpMessage> send_command(const std::string& command) {
    return feed_input(stream, make_frame(0, command));
  }

  int sodium_status = sodium_init();
  KeyPair server, allowed, transient;
  CurveCredentials credentials{server.secret_key, {allowed.public_key}};
  ZmtpStream stream{&credentials};
  CurveKey server_transient_key{};
  std::string cookie;
};

TEST(Curve, AcceptsAnAllowedKeyAndRejectsAReplayedMessage) {
  CurveClient client;
  client.send_command(client.make_initiate());
  EXPECT_EQ(client.stream.client_key(), encode_key(client.allowed.public_key));
  EXPECT_EQ(client.send_command(client.make_message(3, "request")).value_or(ZmtpMessage()).body, "request");
  EXPECT_THROW(client.send_command(client.make_message(3, "request")), ProtocolError);
}

TEST(Curve, RejectsAnUnlistedKeyAndItsMessages) {
  CurveClient client;
  const KeyPair unlisted;
  client.send_command(client.make_initiate(unlisted.public_key, unlisted, client.get_vouched_keys()));
  EXPECT_TRUE(take_output(client.stream).contains("ERROR"));
  EXPECT_THROW(client.send_command(client.make_message(3, "request")), ProtocolError);
}

TEST(Curve, RejectsAVouchOfAnotherSignerSessionOrServer) {
  const KeyPair other;
  for (int variant = 0; variant < 3; ++variant) {
    CurveClient client;
    std::string vouched = client.get_vouched_keys();
    if (variant > 0) vouched.replace(variant == 1 ? 0 : 32, 32, to_string(other.public_key));
    const KeyPair& signer = variant == 0 ? other : client.allowed;
    EXPECT_THROW(client.send_command(client.make_initiate(client.allowed.public_key, signer, vouched)), ProtocolError);
  }
}

TEST(Curve, RejectsAMessageBeforeAuthentication) {
  CurveClient client;
  EXPECT_THROW(client.send_command(client.make_message(2, "request")), ProtocolError);
}

TEST(Curve, RejectsCorruptedAndTruncatedCommands) {
  Random random(101);
  for (int trial = 0; trial < 200; ++trial) {
    CurveClient client;
    const bool is_message = trial % 2 == 0;
    if (is_message) client.send_command(client.make_initiate());
    std::string command = is_message ? client.make_message(3, "request") : client.make_initiate();
    const std::size_t index = random.below(command.size());
    if (random.chance(0.5)) {
      command.resize(index);
    } else {
      command[index] ^= 1;
    }
    EXPECT_THROW(client.send_command(command), ProtocolError) << trial;
  }
}

TEST(RequestQueue, ServesGroupsRoundRobin) {
  RequestQueue queue;
  for (const std::uint64_t id : {1, 2, 3, 4}) queue.push("flooding", {.connection_id = id});
  EXPECT_EQ(queue.pop().connection_id, 1);
  for (const std::uint64_t id : {5, 6}) queue.push("other", {.connection_id = id});
  for (const std::uint64_t expected : {5, 2, 6, 3, 4}) EXPECT_EQ(queue.pop().connection_id, expected);
  EXPECT_TRUE(queue.empty());
}

TEST(RequestQueue, DropsTheLargestRequestWhenFull) {
  RequestQueue queue;
  queue.push("", {.connection_id = 1, .body = std::string(RequestQueue::max_bytes / 4, ' ')});
  queue.push("", {.connection_id = 2, .body = std::string(RequestQueue::max_bytes / 2, ' ')});
  EXPECT_FALSE(queue.pop_excess());
  queue.push("", {.connection_id = 3, .body = std::string(RequestQueue::max_bytes / 4, ' ')});
  EXPECT_EQ(queue.pop_excess().value_or(QueuedRequest()).connection_id, 2);
  EXPECT_FALSE(queue.pop_excess());
}

}  // namespace
}  // namespace dialgym::host::server
