#include "text_dialogue.hpp"

#include <algorithm>
#include <utility>

namespace dialgym::host {

std::optional<std::string_view> TextDialogue::execute_call(const TextInterface& text, const EnvInstance& environment,
                                                           std::string_view call) {
  const std::expected<bool, std::string> is_complete = try_call(text, environment, call);
  has_error_ = !is_complete;
  if (is_complete) return *is_complete ? std::optional<std::string_view>(act_) : std::nullopt;

  observation_ = "Error: " + is_complete.error();
  // The message may quote the call.
  std::ranges::replace_if(observation_, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  if (++counts_.errors < max_turn_errors) return std::nullopt;
  observation_ += format_text("\nThe turn is lost after {} errors. The user is still waiting.", max_turn_errors);
  return "";
}

std::expected<bool, std::string> TextDialogue::try_call(const TextInterface& text, const EnvInstance& environment,
                                                        std::string_view call) {
  std::optional<ParsedToolCall> parsed;
  try {
    parsed.emplace(text.tools(), call);
  } catch (const BadInput& error) {
    return std::unexpected(error.what());
  }
  const bool is_search = parsed->tool().kind == DG_TOOL_SEARCH;
  if (is_search && counts_.searches == max_turn_searches) {
    return std::unexpected(format_text("a turn allows {} searches; speak to the user now", max_turn_searches));
  }
  if (parsed->has_more() && counts_.parts == max_turn_parts) {
    return std::unexpected(format_text("a turn allows {} calls with more; end it now", max_turn_parts));
  }
  std::expected<std::string, std::string> result = text.call_tool(*parsed);
  if (!result) return std::unexpected(std::move(result).error());
  if (is_search) {
    ++counts_.searches;
    observation_ = *std::move(result);
    return false;
  }

  if (!act_.empty()) result->insert(0, act_ + ';');
  if (auto error = environment.find_act_error(*result)) return std::unexpected(*std::move(error));
  act_ = *std::move(result);
  if (!parsed->has_more()) return true;
  ++counts_.parts;
  observation_ = "Go on.";
  return false;
}

void TextDialogue::observe(const TextInterface& text, const EnvInstance& environment) {
  // A forfeited turn keeps its error, since the user has said nothing new.
  has_error_ = has_error_ && environment.record().actions.size() > 0;
  if (!environment.running()) {
    observation_ = final_text_observation;
  } else if (!has_error_) {
    observation_.clear();
    text.render_turn(environment, observation_);
  }
  act_.clear();
  counts_ = {};
}

void TextDialogue::save(Writer& writer) const {
  writer.array(observation_);
  writer.array(act_);
  writer.value(counts_);
}

void TextDialogue::load(Reader& reader) {
  observation_.assign_range(reader.array<char>());
  act_.assign_range(reader.array<char>());
  counts_ = reader.value<TurnCounts>();
}

}  // namespace dialgym::host
