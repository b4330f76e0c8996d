// A domain's text and tools; see abi/text.h. Define
//
//   class MyText {  // Immutable, and shared by threads.
//     explicit MyText(const MyTask& task);
//     TextSpec spec() const;
//     std::string render_turn(const dg_turn_acts& turn, std::uint64_t seed, bool is_held_out) const;
//     std::string call_tool(const ToolCallView& call) const;
//     std::vector<ToolCall> convert_act(std::string_view act, const DialogueHistory& history) const;
//   };
//
// and export add_text<MyTask, MyEnv, MyText>(domain<MyTask, MyEnv>(...)).
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abi/text.h"
#include "domain.hpp"

namespace dialgym {

struct ToolParameter {
  std::string name;
  dg_parameter_type type = DG_PARAMETER_STRING;
  bool is_required = false;
  std::string description{};
  std::vector<std::string> choices{};
};

struct Tool {
  std::string name, description;
  dg_tool_kind kind = DG_TOOL_ACT;
  std::vector<ToolParameter> parameters{};
};

struct TextSpec {
  std::string version, instructions;
  std::vector<Tool> tools;
};

struct ToolArgument {
  std::string parameter, value, key{};
};

struct ToolCall {
  std::string tool;
  std::vector<ToolArgument> arguments{};
};

struct ToolCallView {
  std::string_view tool;
  std::span<const dg_tool_argument> arguments;

  // The parameter's first value.
  std::optional<std::string_view> find_value(std::string_view parameter) const {
    const auto found = std::ranges::find(arguments, parameter, &dg_tool_argument::parameter);
    return found == arguments.end() ? std::nullopt : std::optional<std::string_view>(found->value);
  }
  // Empty if the parameter is absent, which a required one never is.
  std::string_view get_value(std::string_view parameter) const { return find_value(parameter).value_or(""); }
};

struct DialogueHistory {
  std::span<const dg_act_item> system_items, heard_items;
};

namespace detail {

class AbiTextSpec : Pinned {
 public:
  explicit AbiTextSpec(TextSpec spec) : spec_(std::move(spec)) {
    for (const Tool& tool : spec_.tools) {
      std::vector<dg_tool_parameter>& parameters = parameters_.emplace_back();
      for (const ToolParameter& parameter : tool.parameters) {
        std::vector<const char*>& choices = choices_.emplace_back();
        for (const std::string& choice : parameter.choices) choices.push_back(choice.c_str());
        parameters.push_back({parameter.name.c_str(), parameter.description.c_str(), parameter.type,
                              parameter.is_required, choices.size(), choices.data()});
      }
      tools_.push_back({tool.name.c_str(), tool.description.c_str(), tool.kind, parameters.size(), parameters.data()});
    }
    view_ = {spec_.version.c_str(), spec_.instructions.c_str(), tools_.size(), tools_.data()};
  }

  const dg_text_spec* get() const { return &view_; }

 private:
  TextSpec spec_;
  std::deque<std::vector<const char*>> choices_;
  std::deque<std::vector<dg_tool_parameter>> parameters_;
  std::vector<dg_tool> tools_;
  dg_text_spec view_{};
};

inline void write_tool_calls(std::span<const ToolCall> calls, dg_tool_call_sink sink) {
  for (const ToolCall& call : calls) {
    std::vector<dg_tool_argument> arguments;
    arguments.reserve(call.arguments.size());
    for (const auto& [parameter, value, key] : call.arguments) {
      arguments.push_back({parameter.c_str(), value.c_str(), key.c_str()});
    }
    const dg_tool_call view{call.tool.c_str(), arguments.size(), arguments.data()};
    sink.add(sink.context, &view);
  }
}

template <class Task, class Env, class Text>
struct TextAbi {
  using Domain = DomainAbi<Task, Env>;
  struct Handle {
    Text text;
    AbiTextSpec spec{text.spec()};
  };

  static const Handle& of(const dg_text* text) { return *reinterpret_cast<const Handle*>(text); }

  static constexpr dg_text_functions functions{
      .size = sizeof(dg_text_functions),
      .open =
          [](const dg_task* task, dg_text** text, dg_error* error) {
            return guarded(error, [&] { *text = reinterpret_cast<dg_text*>(new Handle{Text(Domain::of(task).task)}); });
          },
      .close = [](dg_text* text) { delete &of(text); },
      .spec = [](const dg_text* text) { return of(text).spec.get(); },
      .render_turn =
          [](const dg_text* text, const dg_turn_acts* turn, std::uint64_t seed, bool is_held_out, dg_sink words,
             dg_error* error) {
            return guarded(error, [&] { Domain::write(words, of(text).text.render_turn(*turn, seed, is_held_out)); });
          },
      .call_tool =
          [](const dg_text* text, const dg_tool_call* call, dg_sink result, dg_error* error) {
            const ToolCallView view{call->tool, {call->arguments, call->argument_count}};
            return guarded(error, [&] { Domain::write(result, of(text).text.call_tool(view)); });
          },
      .convert_act =
          [](const dg_text* text, const char* act, std::size_t length, const dg_dialogue_history* history,
             dg_tool_call_sink calls, dg_error* error) {
            const DialogueHistory items{{history->system_items, history->system_item_count},
                                        {history->heard_items, history->heard_item_count}};
            return guarded(error, [&] { write_tool_calls(of(text).text.convert_act({act, length}, items), calls); });
          },
  };
};

}  // namespace detail

template <class Task, class Env, class Text>
Plugin add_text(Plugin plugin) {
  plugin.extensions.push_back({DG_EXTENSION_TEXT, &detail::TextAbi<Task, Env, Text>::functions});
  return plugin;
}

}  // namespace dialgym
