// Declaring a plugin's options, and reading their values.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "abi/options.h"
#include "format.hpp"

namespace dialgym {

struct Option {
  std::string name;
  std::string help;
  dg_option_type type = DG_OPTION_TEXT;
  std::string default_value;
  double minimum = 0;
  double maximum = 0;
  std::string choices{};

  static Option flag(std::string name, bool value, std::string help) {
    return {std::move(name), std::move(help), DG_OPTION_FLAG, value ? "true" : "false"};
  }
  static Option integer(std::string name, std::int64_t value, double minimum, double maximum, std::string help) {
    return {std::move(name), std::move(help), DG_OPTION_INTEGER, std::to_string(value), minimum, maximum};
  }
  static Option real(std::string name, double value, double minimum, double maximum, std::string help) {
    return {std::move(name), std::move(help), DG_OPTION_REAL, format_text("{}", value), minimum, maximum};
  }
  static Option text(std::string name, std::string value, std::string help) {
    return {std::move(name), std::move(help), DG_OPTION_TEXT, std::move(value)};
  }
  // A file that the plugin reads. Settings::text gives its absolute path, or "" if there is none.
  static Option file(std::string name, std::string value, std::string help) {
    return {std::move(name), std::move(help), DG_OPTION_FILE, std::move(value)};
  }
  // `choices` is "linear|gaussian".
  static Option choice(std::string name, std::string value, std::string choices, std::string help) {
    return {std::move(name), std::move(help), DG_OPTION_TEXT, std::move(value), 0, 0, std::move(choices)};
  }
};

// {"pydial", "As PyDial's benchmark.", "sigma=5 scale=3"}
using Preset = dg_preset;

// The options' values, already checked against the schema. Valid only during the call that gets them.
class Settings {
 public:
  explicit Settings(dg_settings settings) : items_(settings.items, settings.count) {}

  bool flag(std::string_view name) const { return find(name).number != 0; }
  std::int64_t integer(std::string_view name) const { return static_cast<std::int64_t>(find(name).number); }
  std::size_t count(std::string_view name) const { return static_cast<std::size_t>(find(name).number); }
  double real(std::string_view name) const { return find(name).number; }
  std::string text(std::string_view name) const { return find(name).text; }

 private:
  const dg_setting& find(std::string_view name) const {
    for (const dg_setting& item : items_) {
      if (item.name == name) return item;
    }
    throw std::logic_error("the plugin reads the option '" + std::string(name) + "', which it does not declare");
  }

  std::span<const dg_setting> items_;
};

}  // namespace dialgym
