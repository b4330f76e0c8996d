#pragma once

#include <string>
#include <string_view>

namespace dialgym::data {

inline std::string quote_sql_identifier(std::string_view name) {
  std::string quoted = "\"";
  for (const char character : name) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

}  // namespace dialgym::data
