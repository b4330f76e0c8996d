#include "text_interface.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include <dialgym/bytes.hpp>
#include <dialgym/random.hpp>
#include <dialgym/split.hpp>

namespace dialgym::host {
namespace {

constexpr std::size_t max_tool_name_bytes = 64;  // As in OpenAI's API.
// A domain derives its own streams from the dialogue's seed with small indexes.
constexpr std::uint64_t text_stream_index = 0x74657874;

const dg_text_functions* get_text_functions(const Task& task) {
  for (const char* extension : {DG_EXTENSION_TEXT, DG_EXTENSION_ACTS}) task.require(extension, "the action mode text");
  return task.extension<dg_text_functions>(DG_EXTENSION_TEXT);
}

bool is_valid_parameter(const dg_tool_parameter& parameter) {
  const bool can_have_choices = parameter.type == DG_PARAMETER_STRING || parameter.type == DG_PARAMETER_LIST;
  return parameter.name != nullptr && *parameter.name != '\0' && parameter.description != nullptr &&
         parameter.type >= DG_PARAMETER_STRING && parameter.type <= DG_PARAMETER_MAP &&
         (parameter.choice_count == 0 ||
          (can_have_choices && parameter.choices != nullptr &&
           !std::ranges::contains(std::span(parameter.choices, parameter.choice_count), nullptr)));
}

}  // namespace

TextInterface::TextInterface(const Task& task)
    : task_(&task), functions_(get_text_functions(task)), handle_(nullptr, functions_->close) {
  dg_text* text = nullptr;
  task.plugin().call(functions_->open, task.handle(), &text);
  handle_.reset(text);
  spec_ = functions_->spec(text);
  validate_spec();
}

void TextInterface::validate_spec() const {
  const Plugin& domain = task_->plugin();
  if (spec_ == nullptr || spec_->version == nullptr || spec_->instructions == nullptr || spec_->tools == nullptr) {
    domain.throw_contract_error("gave a text spec without a version, instructions or tools");
  }
  for (const dg_tool& tool : tools()) {
    if (!is_identifier(tool.name) || std::string_view(tool.name).size() > max_tool_name_bytes ||
        find_tool(tools(), tool.name) != &tool) {
      domain.throw_contract_error("gave a tool whose name is repeated, or is not 1 to 64 letters, digits, '-' and '_'");
    }
    if (tool.description == nullptr || tool.kind < DG_TOOL_SEARCH || tool.kind > DG_TOOL_ACT_PART ||
        (tool.parameter_count > 0 && tool.parameters == nullptr)) {
      domain.throw_contract_error(format_text("gave the tool {} no description, kind or parameters", tool.name));
    }
    std::set<std::string_view> names;
    if (tool.kind == DG_TOOL_ACT_PART) names.insert(more_parameter);
    for (const dg_tool_parameter& parameter : std::span(tool.parameters, tool.parameter_count)) {
      if (is_valid_parameter(parameter) && names.insert(parameter.name).second) continue;
      domain.throw_contract_error(format_text(
          "gave the tool {} a parameter with a repeated or invalid name, description, type or choices", tool.name));
    }
  }
}

void TextInterface::render_turn(const EnvInstance& environment, std::string& words) const {
  const std::uint64_t dialogue_seed = environment.script().seed;
  const std::uint64_t seed =
      derive_seed(derive_seed(dialogue_seed, text_stream_index), environment.record().actions.size());
  const dg_turn_acts turn = environment.read_turn_acts();
  task_->plugin().call(functions_->render_turn, handle_.get(), &turn, seed, is_test_dialogue(dialogue_seed),
                       sink_into(words));
}

std::expected<std::string, std::string> TextInterface::call_tool(const ParsedToolCall& call) const {
  const dg_tool_call view = call.to_abi();
  std::string result;
  if (auto error = task_->plugin().try_call(functions_->call_tool, handle_.get(), &view, sink_into(result))) {
    return std::unexpected(*std::move(error));
  }
  return result;
}

Json TextInterface::convert_act(std::string_view act, const dg_dialogue_history& history) const {
  struct Context {
    Tools tools;
    Json calls = Json::array();
    std::string violation{};
  } context{tools()};
  const auto add = [](void* pointer, const dg_tool_call* call) noexcept {
    auto& [tools, calls, violation] = *static_cast<Context*>(pointer);
    try {
      const dg_tool* tool = find_tool(tools, call->tool);
      if (tool == nullptr) throw BadInput("there is no tool '{}'", call->tool);
      calls.push_back(format_tool_call(*tool, *call));
    } catch (const BadInput& error) {
      violation = error.what();
    }
  };
  const Plugin& domain = task_->plugin();
  domain.call(functions_->convert_act, handle_.get(), act.data(), act.size(), &history,
              dg_tool_call_sink{&context, add});
  Json& calls = context.calls;
  if (!context.violation.empty()) domain.throw_contract_error("converted an act, but " + context.violation);
  if (calls.empty() || is_search(calls.back())) domain.throw_contract_error("converted an act to no call of an act");
  for (std::size_t index = 0; index + 1 < calls.size(); ++index) {
    if (!is_search(calls[index])) calls[index]["arguments"][more_parameter] = true;
  }
  return std::move(calls);
}

bool TextInterface::is_search(const Json& call) const {
  return find_tool(tools(), call.at("name").get_ref<const std::string&>())->kind == DG_TOOL_SEARCH;
}

}  // namespace dialgym::host
