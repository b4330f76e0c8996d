// Parses and validates a client's request. docs/protocol.md defines the fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/results/training_log.hpp"
#include "request_error.hpp"

namespace dialgym::host::sessions {

inline constexpr int protocol_version = 1;
inline constexpr std::size_t max_request_bytes = std::size_t{256} << 10;
inline constexpr std::size_t max_session_envs = 4096;

enum class Operation : std::uint8_t {
  list,
  describe,
  open,
  reset,
  step,
  transcript,
  info,
  query,
  tools,
  convert,
  result,
  close
};
enum class Autoreset : std::uint8_t { disabled, next_step, same_step };
enum class Format : std::uint8_t { json, dense, sparse };

enum class InfoKey : std::uint8_t { nbest, clean_target, expert_action };

// Where a request comes from. One from this process may name files.
enum class Origin : std::uint8_t { remote, in_process };

// These two are far from any index that a client might compute by mistake.
inline constexpr std::int64_t no_op_command = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t reset_command = no_op_command + 1;

// An action index or one of those two, a set of indexes, or a full act or a tool call.
struct Command : std::variant<std::int64_t, std::vector<std::int32_t>, std::string> {
  using variant::variant;

  bool operator==(std::int64_t number) const {
    const auto* own = std::get_if<std::int64_t>(this);
    return own != nullptr && *own == number;
  }
};

struct Submission {
  std::string agent;
  std::optional<std::size_t> budget;  // Training dialogues, as the client declares them; empty if undeclared.
  std::vector<ScorePoint> validation_curve;
  std::optional<std::size_t> trial_count;  // If set, the result has pass^k.
  bool is_text = false;
};

// For the environments that a step resets.
struct ResetSeeds {
  std::optional<std::uint64_t> batch_seed;
  std::optional<std::vector<std::optional<std::uint64_t>>> env_seeds;
};

struct Request {
  Operation operation = Operation::list;

  std::string task;
  std::map<std::string, std::string> options;
  std::size_t env_count = 1;
  Autoreset autoreset = Autoreset::disabled;
  Format format = Format::json;
  bool is_text = false;
  Split split = Split::training;  // Split::test if and only if `scored` is set.
  std::optional<Submission> scored;
  std::string nonce;

  std::string session;
  std::uint64_t sequence = 0;
  std::vector<Command> commands;
  ResetSeeds seeds;

  std::size_t env_index = 0;
  bool reveal_hidden = false;
  std::string agent_description;  // A JSON object, or empty.
  std::string act;
  std::vector<InfoKey> info_keys;

  std::vector<std::pair<std::string, std::string>> constraints;
  std::size_t row_offset = 0;

  bool is_reset_or_step() const { return operation == Operation::reset || operation == Operation::step; }
};

// The JSON at the start of a message, up to the first zero byte.
inline std::string_view get_header(std::string_view message) { return message.substr(0, message.find('\0')); }

// Throws RequestError.
Request parse_request(std::string_view message, Origin origin = Origin::remote);

std::string make_error_reply(const RequestError& error);

}  // namespace dialgym::host::sessions
