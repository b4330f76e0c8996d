// Tools and their calls as JSON, in the function format of OpenAI's chat API.
#pragma once

#include <cstddef>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/abi/text.h>

#include "platform/runtime/support/json.hpp"

namespace dialgym::host {

inline constexpr std::size_t max_tool_call_bytes = 16384;
// The host's parameter of each DG_TOOL_ACT_PART.
inline constexpr std::string_view more_parameter = "more";

using Tools = std::span<const dg_tool>;

// Null if there is none.
const dg_tool* find_tool(Tools tools, std::string_view name);

Json make_tool_schemas(Tools tools);
// {"name": ..., "arguments": {...}}. Throws BadInput if the call has a parameter that `tool` lacks.
Json format_tool_call(const dg_tool& tool, const dg_tool_call& call);

// An agent's call, checked against the parameters of its tool.
class ParsedToolCall {
 public:
  // `text` is untrusted. Throws BadInput, with a message for the agent.
  ParsedToolCall(Tools tools, std::string_view text);
  ParsedToolCall(const ParsedToolCall&) = delete;

  const dg_tool& tool() const { return *tool_; }
  bool has_more() const { return has_more_; }
  // Points into this object.
  dg_tool_call to_abi() const { return {tool_->name, arguments_.size(), arguments_.data()}; }

 private:
  void read_arguments(const Json& arguments);
  void read_argument(const dg_tool_parameter& parameter, const Json& value);
  void add_values(const dg_tool_parameter& parameter, const Json& values, const char* key);
  void add_value(const dg_tool_parameter& parameter, const Json& value, const char* key);
  const char* store_text(std::string text);

  const dg_tool* tool_ = nullptr;
  bool has_more_ = false;
  std::vector<dg_tool_argument> arguments_;
  std::forward_list<std::string> texts_;
};

}  // namespace dialgym::host
