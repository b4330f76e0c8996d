#include "tool_json.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "platform/runtime/support/text.hpp"

namespace dialgym::host {
namespace {

constexpr std::uint32_t max_tool_integer = 1'000'000'000;
constexpr std::string_view call_format = R"({"name": TOOL, "arguments": {...}})";

std::span<const dg_tool_parameter> get_parameters(const dg_tool& tool) {
  return {tool.parameters, tool.parameter_count};
}

const dg_tool_parameter* find_parameter(const dg_tool& tool, std::string_view name) {
  const auto found = std::ranges::find(get_parameters(tool), name, &dg_tool_parameter::name);
  return found == get_parameters(tool).end() ? nullptr : &*found;
}

// "did you mean 'X'?", or the names of all `elements`.
std::string suggest_element(std::string_view name, const auto& elements) {
  std::vector<std::string> names;
  names.reserve(elements.size());
  for (const auto& element : elements) names.emplace_back(element.name);
  return suggest_name(name, names);
}

Json make_parameter_schema(const dg_tool_parameter& parameter) {
  constexpr std::array type_names{"string", "integer", "array", "object"};
  Json schema{{"type", type_names.at(static_cast<std::size_t>(parameter.type))}};
  if (*parameter.description != '\0') schema["description"] = parameter.description;
  if (parameter.type == DG_PARAMETER_LIST) schema["items"]["type"] = "string";
  for (const char* choice : std::span(parameter.choices, parameter.choice_count)) {
    (parameter.type == DG_PARAMETER_LIST ? schema["items"] : schema)["enum"].push_back(choice);
  }
  return schema;
}

// Null if it is absent or null, or if `object` is no object.
const Json* find_call_member(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

Json parse_call_text(std::string_view text) {
  if (text.size() > max_tool_call_bytes) throw BadInput("the call is longer than {} bytes", max_tool_call_bytes);
  if (const std::size_t start = text.find_first_not_of(" \t\r\n"); start == text.npos || text[start] != '{') {
    throw BadInput("expected one tool call, as {}; the user reads no other text", call_format);
  }
  return parse_json(text, "the call");
}

std::string convert_to_integer(std::string_view name, const Json& value) {
  const double number = value.is_number()   ? value.get<double>()
                        : value.is_string() ? parse_number<double>(value.get_ref<const std::string&>()).value_or(0)
                                            : 0;
  if (number < 1 || number > max_tool_integer || number != std::floor(number)) {
    throw BadInput("{} is {:.50}, expected an integer from 1 to {}", name, dump_json(value), max_tool_integer);
  }
  return std::to_string(static_cast<std::uint32_t>(number));
}

bool convert_to_boolean(std::string_view name, const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value == "true" || value == "false") return value == "true";
  throw BadInput("{} is {:.50}, expected true or false", name, dump_json(value));
}

}  // namespace

const dg_tool* find_tool(Tools tools, std::string_view name) {
  const auto found = std::ranges::find(tools, name, &dg_tool::name);
  return found == tools.end() ? nullptr : &*found;
}

Json make_tool_schemas(Tools tools) {
  Json schemas = Json::array();
  for (const dg_tool& tool : tools) {
    Json parameters{{"type", "object"}, {"properties", Json::object()}};
    for (const dg_tool_parameter& parameter : get_parameters(tool)) {
      parameters["properties"][parameter.name] = make_parameter_schema(parameter);
      if (parameter.is_required) parameters["required"].push_back(parameter.name);
    }
    if (tool.kind == DG_TOOL_ACT_PART) parameters["properties"][more_parameter]["type"] = "boolean";
    schemas.push_back(
        {{"type", "function"},
         {"function",
          {{"name", tool.name}, {"description", tool.description}, {"parameters", std::move(parameters)}}}});
  }
  return schemas;
}

Json format_tool_call(const dg_tool& tool, const dg_tool_call& call) {
  Json arguments = Json::object();
  for (const auto [name, value, key] : std::span(call.arguments, call.argument_count)) {
    const dg_tool_parameter* parameter = find_parameter(tool, name);
    if (parameter == nullptr) throw BadInput("the tool {} has no parameter '{}'", tool.name, name);
    Json& entry = parameter->type == DG_PARAMETER_MAP ? arguments[name][key] : arguments[name];
    if (parameter->type == DG_PARAMETER_INTEGER) {
      entry = parse_number<std::uint32_t>(value).value_or(0);
    } else if (parameter->type == DG_PARAMETER_LIST || entry.is_array()) {
      entry.push_back(value);
    } else {
      entry = entry.is_null() ? Json(value) : Json::array({entry, value});
    }
  }
  return {{"name", tool.name}, {"arguments", std::move(arguments)}};
}

ParsedToolCall::ParsedToolCall(Tools tools, std::string_view text) {
  const Json document = parse_call_text(text);
  const Json* function = find_call_member(document, "function");
  const Json& call = function != nullptr && function->is_object() ? *function : document;
  const Json* name = find_call_member(call, "name");
  if (name == nullptr || !name->is_string()) throw BadInput("the call has no tool's name; expected {}", call_format);
  const auto& tool_name = name->get_ref<const std::string&>();
  tool_ = find_tool(tools, tool_name);
  if (tool_ == nullptr) throw BadInput("unknown tool '{:.50}'; {}", tool_name, suggest_element(tool_name, tools));

  // Otherwise a search with misplaced arguments would return every row.
  for (const auto& [key, value] : call.get_ref<const Json::object_t&>()) {
    if (key == "name" || key == "arguments" || key == "id" || key == "type") continue;
    throw BadInput("the call has the unknown key '{:.50}'; expected {}", key, call_format);
  }
  if (const Json* arguments = find_call_member(call, "arguments")) {
    const auto* encoded = arguments->get_ptr<const std::string*>();
    if (encoded == nullptr) {
      read_arguments(*arguments);
    } else if (!encoded->empty()) {
      read_arguments(parse_json(*encoded, "arguments"));
    }
  }
  for (const dg_tool_parameter& parameter : get_parameters(*tool_)) {
    if (!parameter.is_required || std::ranges::contains(arguments_, parameter.name, &dg_tool_argument::parameter)) {
      continue;
    }
    throw BadInput("{} needs the argument {}", tool_->name, parameter.name);
  }
}

void ParsedToolCall::read_arguments(const Json& arguments) {
  if (!arguments.is_object()) throw BadInput("arguments is {:.50}, expected a JSON object", dump_json(arguments));
  arguments_.reserve(arguments.size());
  for (const auto& [name, value] : arguments.get_ref<const Json::object_t&>()) {
    if (value.is_null()) continue;
    if (const dg_tool_parameter* parameter = find_parameter(*tool_, name)) {
      read_argument(*parameter, value);
    } else if (tool_->kind == DG_TOOL_ACT_PART && name == more_parameter) {
      has_more_ = convert_to_boolean(name, value);
    } else {
      throw BadInput("{} has no parameter '{:.50}'; {}", tool_->name, name,
                     suggest_element(name, get_parameters(*tool_)));
    }
  }
}

void ParsedToolCall::read_argument(const dg_tool_parameter& parameter, const Json& value) {
  switch (parameter.type) {
    case DG_PARAMETER_INTEGER:
      return arguments_.push_back({parameter.name, store_text(convert_to_integer(parameter.name, value)), ""});
    case DG_PARAMETER_LIST:
      return add_values(parameter, value, "");
    case DG_PARAMETER_MAP:
      if (!value.is_object()) throw BadInput("{} is {:.50}, expected a JSON object", parameter.name, dump_json(value));
      for (const auto& [key, values] : value.get_ref<const Json::object_t&>()) {
        if (!values.is_null()) add_values(parameter, values, store_text(key));
      }
      return;
    default:
      return add_value(parameter, value, "");
  }
}

// One value stands for a list of one.
void ParsedToolCall::add_values(const dg_tool_parameter& parameter, const Json& values, const char* key) {
  if (!values.is_array()) return add_value(parameter, values, key);
  for (const Json& value : values) add_value(parameter, value, key);
}

// A number or a boolean stands for its text, as in {"stars": 4}.
void ParsedToolCall::add_value(const dg_tool_parameter& parameter, const Json& value, const char* key) {
  if (value.is_structured() || value.is_null()) {
    throw BadInput("{} has the value {:.50}, expected a string", parameter.name, dump_json(value));
  }
  arguments_.push_back({parameter.name, store_text(value.is_string() ? value.get<std::string>() : value.dump()), key});
}

const char* ParsedToolCall::store_text(std::string text) {
  if (text.contains('\0')) throw BadInput("an argument has the character NUL");
  return texts_.emplace_front(std::move(text)).c_str();
}

}  // namespace dialgym::host
