#include "text_checks.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "platform/runtime/env/environment.hpp"
#include "platform/text/text_dialogue.hpp"
#include "platform/text/text_replay.hpp"

namespace dialgym::host {
namespace {

void check_rendering(const TextInterface& text, const TextInterface& reopened_text, const EnvInstance& environment) {
  std::string words, reopened_words;
  text.render_turn(environment, words);
  reopened_text.render_turn(environment, reopened_words);
  const Plugin& domain = text.task().plugin();
  if (words.empty() || parse_json(dump_json(words), "its text") != words) {
    domain.throw_contract_error("rendered a turn as empty text, or as text that is not UTF-8");
  }
  if (words != reopened_words) {
    domain.throw_contract_error(
        format_text("rendered one turn and seed as '{:.200}' and as '{:.200}'", words, reopened_words));
  }
}

// Any status but DG_OK and DG_BAD_INPUT throws.
void check_invalid_arguments(const TextInterface& text, const EnvInstance& environment) {
  const std::string invalid_value = ")(=,\"\\;" + std::string(300, 'x');
  for (const dg_tool& tool : text.tools()) {
    Json arguments = Json::object();
    for (const dg_tool_parameter& parameter : std::span(tool.parameters, tool.parameter_count)) {
      arguments[parameter.name] = parameter.type == DG_PARAMETER_INTEGER ? Json(1'000'000'000)
                                  : parameter.type == DG_PARAMETER_MAP   ? Json{{invalid_value, invalid_value}}
                                                                         : Json(invalid_value);
    }
    TextDialogue().execute_call(text, environment, dump_json({{"name", tool.name}, {"arguments", arguments}}));
  }
}

// Returns the act that the calls for `act` make.
std::string execute_converted_calls(const TextInterface& text, const EnvInstance& environment, std::string_view act) {
  TextDialogue dialogue;
  std::optional<std::string_view> result;
  for (const Json& call : convert_to_tool_calls(text, environment, act)) {
    result = dialogue.execute_call(text, environment, dump_json(call));
    if (!dialogue.has_error()) continue;
    text.task().plugin().throw_contract_error(format_text("converted the act {} to the call {}, which gives: {}", act,
                                                          dump_json(call), dialogue.observation()));
  }
  return std::string(result.value_or(""));
}

}  // namespace

// As check_acts, with each act converted to tool calls and back.
void check_text(const Task& task, const Trace& trace) {
  const TextInterface text(task);
  const TextInterface reopened_text(task);
  Environment by_index(task);
  Environment by_calls(task);
  by_index.reset(trace.seed);
  by_calls.reset(trace.seed);
  check_invalid_arguments(text, by_calls.instance());
  for (const std::int32_t action : trace.actions) {
    check_rendering(text, reopened_text, by_calls.instance());
    const float reward = by_index.step(action).reward;
    if (!by_index.running()) return;
    const std::string_view act = by_index.instance().read_turn_acts().system_act.text;
    const std::string made_act = execute_converted_calls(text, by_calls.instance(), act);
    if (by_calls.step(made_act).reward != reward ||
        !std::ranges::equal(by_calls.observation(), by_index.observation())) {
      task.plugin().throw_contract_error(
          format_text("responded differently to the act {} and to its tool calls, which make {}", act, made_act));
    }
  }
}

}  // namespace dialgym::host
