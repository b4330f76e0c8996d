#include "json_parsing.hpp"

#include <tuple>

#include <dialgym/error.hpp>
#include <nlohmann/json.hpp>

namespace dialgym::data {
namespace {

// simdjson reports no position, so this parses the text again with a parser that does.
[[noreturn]] void throw_syntax_error(std::string_view text, std::string_view source, simdjson::error_code code) {
  const auto discard_value = [&](int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
    constexpr int max_depth = 1000;
    if (depth > max_depth) throw BadInput("{} is nested more than {} deep", source, max_depth);
    return false;
  };
  try {
    std::ignore = nlohmann::json::parse(text, discard_value);
  } catch (const nlohmann::json::exception& error) {
    std::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    throw BadInput("{} is not valid JSON: {:.300}", source, message.substr(0, message.find("; last read")));
  }
  throw BadInput("{} is not valid JSON: {:.300}", source, simdjson::error_message(code));
}

}  // namespace

simdjson::dom::element parse_json(simdjson::dom::parser& parser, std::string& text, std::string_view source) {
  text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  simdjson::dom::element root;
  if (const simdjson::error_code code = parser.parse(text).get(root); code != simdjson::SUCCESS) {
    throw_syntax_error(text, source, code);
  }
  return root;
}

}  // namespace dialgym::data
