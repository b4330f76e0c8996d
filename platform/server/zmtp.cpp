#include "zmtp.hpp"

#include <algorithm>
#include <utility>

#include <boost/endian/conversion.hpp>

#include "protocol_error.hpp"

namespace dialgym::host::server {
namespace {

using namespace std::string_view_literals;

constexpr std::uint8_t more_flag = 1;
constexpr std::uint8_t long_flag = 2;
constexpr std::uint8_t command_flag = 4;
constexpr std::uint8_t curve_command_flag = 2;  // In place of command_flag, inside an encrypted MESSAGE.

constexpr std::size_t greeting_bytes = 64;
constexpr std::size_t version_offset = 10;
constexpr std::size_t mechanism_offset = 12;
constexpr std::size_t mechanism_bytes = 20;
constexpr std::size_t max_handshake_frame_bytes = 8 << 10;
constexpr std::size_t max_ping_context_bytes = 16;
constexpr std::size_t max_idle_input_bytes = 1024;
constexpr std::size_t max_copied_frame_bytes = 2048;  // A larger frame is moved into the output.

constexpr std::string_view ready_name = "\5READY";
constexpr std::string_view ping_name = "\4PING";
constexpr std::string_view router_metadata = "\13Socket-Type\0\0\0\6ROUTER\10Identity\0\0\0\0"sv;

std::string make_greeting(bool uses_curve) {
  std::string greeting(greeting_bytes, '\0');
  greeting.front() = '\xff';
  greeting.replace(version_offset - 1, 3, "\x7f\3\1");
  const std::string_view mechanism = uses_curve ? "CURVE" : "NULL";
  greeting.replace(mechanism_offset, mechanism.size(), mechanism);
  greeting[mechanism_offset + mechanism_bytes] = static_cast<char>(uses_curve);  // The as-server field.
  return greeting;
}

// Each property is a name with a length of 1 byte, and a value with a length of 4.
void check_socket_type(std::string_view metadata) {
  while (!metadata.empty()) {
    const std::size_t name_bytes = *to_bytes(metadata);
    const std::size_t value_offset = 1 + name_bytes + 4;
    if (metadata.size() < value_offset) throw ProtocolError("truncated metadata");
    const std::size_t value_bytes = boost::endian::load_big_u32(to_bytes(metadata.substr(1 + name_bytes)));
    if (metadata.size() - value_offset < value_bytes) throw ProtocolError("truncated metadata");
    const std::string_view value = metadata.substr(value_offset, value_bytes);
    if (metadata.substr(1, name_bytes) == "Socket-Type" && value != "REQ" && value != "DEALER" && value != "ROUTER") {
      throw ProtocolError("the peer's Socket-Type is not REQ, DEALER or ROUTER");
    }
    metadata.remove_prefix(value_offset + value_bytes);
  }
}

}  // namespace

ZmtpStream::ZmtpStream(const CurveCredentials* credentials) : output_{make_greeting(credentials != nullptr)} {
  if (credentials != nullptr) curve_.emplace(*credentials);
}

std::optional<ZmtpMessage> ZmtpStream::parse_message() {
  std::size_t offset = state_ == State::greeting ? parse_greeting() : 0;
  std::optional<ZmtpMessage> message;
  while (state_ != State::greeting && !message && offset < input_.size()) {
    const std::span<char> unparsed = std::span(input_).subspan(offset);
    const std::uint8_t* header = to_bytes(std::string_view(unparsed));
    const bool is_long = (header[0] & long_flag) != 0;
    const std::size_t header_bytes = is_long ? 9 : 2;
    if (unparsed.size() < header_bytes) break;
    const std::uint64_t frame_bytes = is_long ? boost::endian::load_big_u64(header + 1) : header[1];
    if (frame_bytes > (is_established() ? max_frame_bytes : max_handshake_frame_bytes)) {
      throw ProtocolError("frame too large");
    }
    if (unparsed.size() - header_bytes < frame_bytes) break;
    message = process_frame(header[0], unparsed.subspan(header_bytes, frame_bytes));
    offset += header_bytes + frame_bytes;
  }
  input_.erase(0, offset);
  // The frames of a multipart message reuse the allocation.
  if (offset > 0 && !partial_.has_discarded_frames &&
      input_.capacity() > std::max(max_idle_input_bytes, 4 * input_.size()))
    input_.shrink_to_fit();
  return message;
}

// Returns the number of bytes consumed. An older peer sends a shorter greeting, so a partial one is checked too.
std::size_t ZmtpStream::parse_greeting() {
  if (input_.size() <= version_offset) return 0;
  if (input_.front() != '\xff' || (input_[version_offset - 1] & 1) == 0 || input_[version_offset] < 3) {
    throw ProtocolError("the peer does not speak ZMTP 3");
  }
  if (input_.size() < greeting_bytes) return 0;
  if (input_.compare(mechanism_offset, mechanism_bytes, make_greeting(curve_.has_value()), mechanism_offset,
                     mechanism_bytes) != 0) {
    throw ProtocolError("the peer uses another security mechanism");
  }
  state_ = curve_ ? State::curve_hello : State::null_ready;
  if (!curve_) append_frame(command_flag, std::string(ready_name).append(router_metadata));
  return greeting_bytes;
}

void ZmtpStream::process_handshake(std::string_view command) {
  if (state_ == State::null_ready && command.starts_with(ready_name)) {
    check_socket_type(command.substr(ready_name.size()));
    state_ = State::established;
  } else if (curve_ && state_ == State::curve_hello) {
    append_frame(command_flag, curve_->process_hello(command));
    state_ = State::curve_initiate;
  } else if (curve_ && state_ == State::curve_initiate) {
    check_socket_type(curve_->process_initiate(command));
    if (curve_->is_client_allowed()) {
      client_key_ = encode_key(curve_->client_key());
      append_frame(command_flag, curve_->make_ready_command(router_metadata));
      state_ = State::established;
    } else {
      append_frame(command_flag, "\5ERROR\003400");  // With this status, libzmq's client does not reconnect.
      state_ = State::rejected;
    }
  } else {
    throw ProtocolError("unexpected frame in the handshake");
  }
}

std::optional<ZmtpMessage> ZmtpStream::process_frame(std::uint8_t flags, std::span<char> frame) {
  std::string_view payload(frame);
  if (!is_established()) {
    process_handshake(payload);
    return std::nullopt;
  }
  if (curve_) {
    payload = curve_->decrypt_message(frame);
    flags = *to_bytes(payload);
    payload.remove_prefix(1);
  }
  const std::uint8_t command_bit = curve_ ? curve_command_flag : command_flag;
  if ((flags & command_bit) == 0) return assemble_message(payload, (flags & more_flag) != 0);

  // Any traffic is a sign of life, so a PONG is never queued behind other output.
  const std::size_t context_offset = ping_name.size() + 2;  // After the time-to-live.
  if (payload.starts_with(ping_name) && payload.size() >= context_offset && !has_output()) {
    append_payload(command_bit, std::string("\4PONG").append(payload.substr(context_offset, max_ping_context_bytes)));
  }
  return std::nullopt;
}

std::optional<ZmtpMessage> ZmtpStream::assemble_message(std::string_view payload, bool has_more) {
  if (!has_more) {
    PartialMessage parts = std::exchange(partial_, {});
    const bool is_multipart = parts.has_discarded_frames || (!parts.has_delimiter && !parts.envelope.empty());
    return ZmtpMessage{.envelope = parts.has_delimiter ? std::move(parts.envelope) : Envelope(),
                       .body = is_multipart ? std::nullopt : std::optional<std::string>(payload)};
  }
  if (partial_.has_delimiter || partial_.has_discarded_frames || partial_.envelope.size() == max_envelope_frames ||
      partial_.envelope_bytes + payload.size() > max_envelope_bytes) {
    partial_.has_discarded_frames = true;
  } else {
    partial_.envelope.emplace_back(payload);
    partial_.envelope_bytes += payload.size();
    partial_.has_delimiter = payload.empty();
  }
  return std::nullopt;
}

void ZmtpStream::append_reply(const Envelope& envelope, std::string body) {
  for (const std::string& frame : envelope) append_payload(more_flag, frame);
  append_payload(0, std::move(body));
}

void ZmtpStream::append_payload(std::uint8_t flags, std::string payload) {
  if (curve_) {
    append_frame(0, curve_->encrypt_message(flags, payload));
  } else {
    append_frame(flags, std::move(payload));
  }
}

void ZmtpStream::append_frame(std::uint8_t flags, std::string frame) {
  if (output_.empty() || output_.back().size() > max_copied_frame_bytes) output_.emplace_back();
  std::string& buffer = output_.back();
  if (std::in_range<std::uint8_t>(frame.size())) {
    buffer += {static_cast<char>(flags), static_cast<char>(frame.size())};
  } else {
    const std::uint64_t size = boost::endian::native_to_big(std::uint64_t{frame.size()});
    buffer += static_cast<char>(flags | long_flag);
    buffer.append(reinterpret_cast<const char*>(&size), sizeof size);
  }
  if (frame.size() > max_copied_frame_bytes) {
    output_.push_back(std::move(frame));
  } else {
    buffer += frame;
  }
}

std::array<std::string_view, 2> ZmtpStream::peek_output() const {
  return {std::string_view(output_.front()).substr(output_offset_),
          output_.size() > 1 ? std::string_view(output_[1]) : std::string_view()};
}

void ZmtpStream::consume_output(std::size_t byte_count) {
  output_offset_ += byte_count;
  while (!output_.empty() && output_offset_ >= output_.front().size()) {
    output_offset_ -= output_.front().size();
    // Move assignment could keep the larger allocation alive in the next buffer.
    std::string().swap(output_.front());
    output_.erase(output_.begin());
  }
}

std::size_t ZmtpStream::get_output_bytes() const {
  std::size_t bytes = 0;
  for (const std::string& buffer : output_) bytes += buffer.capacity();
  return bytes;
}

}  // namespace dialgym::host::server
