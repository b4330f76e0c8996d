// std::format, with its implementation compiled once per library instead of once per source file.
#pragma once

#include <format>
#include <string>
#include <string_view>

namespace dialgym {
namespace detail {

// dialgym_add_plugin defines the macro and compiles format.cpp. Without CMake, the SDK is header-only.
#ifdef DIALGYM_COMPILED_FORMAT
std::string format_arguments(std::string_view pattern, std::format_args arguments);
#else
inline std::string format_arguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}
#endif

}  // namespace detail

template <class... Arguments>
std::string format_text(std::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return detail::format_arguments(pattern.get(), std::make_format_args(arguments...));
}

}  // namespace dialgym
