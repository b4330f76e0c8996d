#include "dialogue/transcript_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>
#include <variant>

#include <nlohmann/json.hpp>

namespace dialgym::dialogue {
namespace {

// Text that needs more than the escaping of quotes goes through the library.
void append_json_string(std::string& json, std::string_view text) {
  const std::size_t start = json.size();
  bool is_plain = true;
  json.resize_and_overwrite(start + (2 * text.size()) + 2, [&](char* data, std::size_t /*size*/) {
    char* output = data + start;
    *output++ = '"';
    for (const char character : text) {
      if (character == '"' || character == '\\') *output++ = '\\';
      is_plain &= static_cast<signed char>(character) >= ' ';
      *output++ = character;
    }
    *output++ = '"';
    return output - data;
  });
  if (is_plain) return;
  json.resize(start);
  json += nlohmann::ordered_json(text).dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

// With a fraction, so that every reader takes it for a real number.
void append_json_real(std::string& json, double value) {
  if (value == 1) {
    json += "1.0";
    return;
  }
  std::array<char, 32> buffer{};
  const std::string_view digits(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  json += digits;
  if (!digits.contains('.') && !digits.contains('e')) json += ".0";
}

void append_json_separator(std::string& json) {
  if (json.back() != '[' && json.back() != '{') json += ',';
}

// Joined as in the name of a composite action. Empty for a full act and for the expert.
std::string join_action_names(const TaskSpec& spec, const ActionView& action) {
  ActionSet indexes;
  if (const auto* index = std::get_if<std::int32_t>(&action); index != nullptr && *index >= 0) indexes = {index, 1};
  if (const auto* set = std::get_if<ActionSet>(&action)) indexes = *set;
  std::string names;
  for (const std::int32_t index : indexes) {
    names.append(names.empty() ? "" : "+").append(spec.actions[static_cast<std::size_t>(index)].name);
  }
  return names;
}

}  // namespace

void TranscriptWriter::begin_turn(std::string_view system_act, std::string_view user_act) {
  turns_ += turns_.empty() ? R"({"system":)" : R"(},{"system":)";
  append_json_string(turns_, system_act);
  if (reveal_hidden_) append_json_string(turns_ += R"(,"user":)", user_act);
  turns_ += R"(,"nbest":[)";
}

void TranscriptWriter::add_hypothesis(std::string_view act, double score) {
  append_json_separator(turns_);
  append_json_string(turns_ += '[', act);
  append_json_real(turns_ += ',', score);
  turns_ += ']';
}

void TranscriptWriter::write_view(std::span<const float> observation, std::span<const std::uint8_t> mask) {
  turns_ += R"(],"belief":{)";
  for (std::size_t entry = 0; entry < observation.size(); ++entry) {
    if (observation[entry] == 0) continue;
    append_json_separator(turns_);
    append_json_string(turns_, spec_->observation.labels[entry]);
    append_json_real(turns_ += ':', observation[entry]);
  }
  turns_ += R"(},"allowed":[)";
  for (std::size_t action = 0; action < mask.size(); ++action) {
    if (mask[action] == 0) continue;
    append_json_separator(turns_);
    append_json_string(turns_, spec_->actions[action].name);
  }
  turns_ += ']';
}

void TranscriptWriter::write_wasted_count() {
  if (wasted_count_ > 0) turns_ += R"(,"wasted":)" + std::to_string(std::exchange(wasted_count_, 0));
}

bool TranscriptWriter::record_decision(const ActionView& action, const Outcome& outcome, std::string_view reply) {
  outcome_ = outcome;
  total_reward_ += static_cast<int>(outcome.reward);
  if (const auto* index = std::get_if<std::int32_t>(&action); index != nullptr && *index == DG_ACTION_WASTE) {
    ++wasted_count_;
    return false;
  }
  write_wasted_count();
  if (const std::string names = join_action_names(*spec_, action); !names.empty()) {
    append_json_string(turns_ += R"(,"action":)", names);
  }
  append_json_string(turns_ += R"(,"reply":)", reply);
  return !outcome.done;
}

std::string TranscriptWriter::finish(std::string_view initial_goal, std::string_view final_goal, int turn_count) {
  write_wasted_count();
  std::string json = R"({"task":)";
  append_json_string(json, spec_->id);
  if (reveal_hidden_) json.append(R"(,"goal_start":)").append(initial_goal).append(R"(,"goal_end":)") += final_goal;
  json += outcome_.success ? R"(,"success":true)" : R"(,"success":false)";
  if (outcome_.failure_cause != DG_NONE) {
    append_json_string(json += R"(,"failure":)",
                       spec_->failure_causes[static_cast<std::size_t>(outcome_.failure_cause)]);
  }
  json += format_text(R"(,"reward":{},"turn_count":{},"turns":[)", total_reward_, turn_count);
  json.reserve(json.size() + turns_.size() + 3);
  json.append(turns_).append("}]}");
  return json;
}

}  // namespace dialgym::dialogue
