// Any input gives BadInput, or a call that meets its tool's parameters and survives formatting.
#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "fuzzing/target.hpp"
#include "platform/text/tool_json.hpp"

namespace dialgym::fuzzing {
namespace {

constexpr std::array<dg_tool_parameter, 4> parameters{{{"name", "", DG_PARAMETER_STRING, true, 0, nullptr},
                                                       {"page", "", DG_PARAMETER_INTEGER, false, 0, nullptr},
                                                       {"slots", "", DG_PARAMETER_LIST, false, 0, nullptr},
                                                       {"values", "", DG_PARAMETER_MAP, false, 0, nullptr}}};
constexpr std::array<dg_tool, 3> tools{{{"search", "", DG_TOOL_SEARCH, 2, parameters.data()},
                                        {"inform", "", DG_TOOL_ACT_PART, 4, parameters.data()},
                                        {"bye", "", DG_TOOL_ACT, 0, nullptr}}};

std::string format_call(const host::ParsedToolCall& call) {
  return host::dump_json(host::format_tool_call(call.tool(), call.to_abi()));
}

}  // namespace

std::string name() { return "tool_call"; }

std::vector<std::string> examples() {
  return {
      R"({"name":"bye"})", R"( {"name": "search", "arguments": {"name": "caf\u00e9", "page": 2}})",
      R"({"name":"search","arguments":{"name":4.5,"page":"3","values":null}})",
      R"({"name":"inform","arguments":{"name":"a","slots":["b",true],"values":{"c":["d",1],"e":"f"},"more":true}})",
      R"({"id":"1","type":"function","function":{"name":"inform","arguments":"{\"name\":\"a\",\"slots\":\"b\"}"}})"};
}

bool accepts(std::string_view input) {
  std::optional<host::ParsedToolCall> call;
  try {
    call.emplace(tools, input);
  } catch (const BadInput& error) {
    require(std::string_view(error.what()).size() <= 1500, "an error is short");
    return false;
  }
  const dg_tool_call view = call->to_abi();
  const std::span arguments(view.arguments, view.argument_count);
  require(input.size() <= host::max_tool_call_bytes && arguments.size() <= input.size(), "a call is within its limits");
  require(!call->has_more() || call->tool().kind == DG_TOOL_ACT_PART, "only a part has `more`");
  require(std::ranges::count(arguments, std::string_view("name"), &dg_tool_argument::parameter) ==
              (call->tool().parameter_count > 0 ? 1 : 0),
          "a required string has one value");
  const std::string formatted = format_call(*call);
  require(formatted.size() > host::max_tool_call_bytes || format_call({tools, formatted}) == formatted,
          "a formatted call parses to itself");
  return true;
}

}  // namespace dialgym::fuzzing
