#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>
#include <dialgym/format.hpp>

#include "json.hpp"

namespace dialgym::host {

// The library's message without its code.
inline std::string get_json_error_message(const Json::exception& error) {
  const std::string_view message = error.what();
  return format_text("{:.300}", message.substr(message.find(']') + 2));
}

// Calls `read`, which accesses stored JSON. A missing key or a wrong type then throws BadInput, which names `source`.
decltype(auto) translate_json_errors(std::string_view source, const auto& read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    throw BadInput("{} is damaged: {}", source, get_json_error_message(error));
  }
}

}  // namespace dialgym::host
