// Parsing numbers, independently of the locale.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace dialgym {

// Empty unless the whole of `text` is a number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace dialgym
