// One connection of a ROUTER socket in ZMTP 3.1 (ZeroMQ RFC 37), with no I/O of its own.
//
// libzmq's ROUTER cannot be given a memory limit: it buffers every frame of a message before it delivers any, its
// high-water marks count messages and not bytes, and it accepts any number of connections. This parser holds one
// frame at a time, and exposes what it holds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "curve.hpp"

namespace dialgym::host::server {

// The frames up to and including REQ's empty delimiter, which a reply repeats. Empty for a DEALER that sends none.
using Envelope = std::vector<std::string>;

struct ZmtpMessage {
  Envelope envelope;
  std::optional<std::string> body;  // Empty if the body had several frames, which were discarded.
};

class ZmtpStream {
 public:
  // Well above the largest valid request, so that most oversized ones get an error reply.
  static constexpr std::size_t max_frame_bytes = 4 << 20;
  static constexpr std::size_t max_envelope_frames = 16;
  static constexpr std::size_t max_envelope_bytes = 1024;

  // `credentials` is null for the NULL mechanism, and otherwise must outlive the stream.
  explicit ZmtpStream(const CurveCredentials* credentials);

  void append_input(std::string_view bytes) { input_ += bytes; }
  // Consumes input up to the end of the next message, and answers the handshake and pings. Throws ProtocolError.
  std::optional<ZmtpMessage> parse_message();

  void append_reply(const Envelope& envelope, std::string body);
  bool has_output() const { return !output_.empty(); }
  // The next bytes to send, for a gathering write.
  std::array<std::string_view, 2> peek_output() const;
  void consume_output(std::size_t byte_count);

  bool is_established() const { return state_ == State::established; }
  // In Z85. Empty without CURVE.
  const std::string& client_key() const { return client_key_; }
  std::size_t get_input_bytes() const { return input_.capacity(); }
  std::size_t get_output_bytes() const;

 private:
  enum class State : std::uint8_t { greeting, null_ready, curve_hello, curve_initiate, established, rejected };

  std::size_t parse_greeting();
  void process_handshake(std::string_view command);
  std::optional<ZmtpMessage> process_frame(std::uint8_t flags, std::span<char> frame);
  std::optional<ZmtpMessage> assemble_message(std::string_view payload, bool has_more);
  void append_payload(std::uint8_t flags, std::string payload);
  void append_frame(std::uint8_t flags, std::string frame);

  State state_ = State::greeting;
  std::optional<CurveServer> curve_;
  std::string client_key_;
  std::string input_;
  std::vector<std::string> output_;
  std::size_t output_offset_ = 0;  // The bytes of output_.front() that have been sent.

  struct PartialMessage {
    Envelope envelope;
    std::size_t envelope_bytes = 0;
    bool has_delimiter = false;
    bool has_discarded_frames = false;
  } partial_;
};

}  // namespace dialgym::host::server
