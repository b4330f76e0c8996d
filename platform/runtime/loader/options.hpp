// From the text that the user typed to a validated value for each of a plugin's options.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <dialgym/options.hpp>

#include "platform/runtime/support/checksum.hpp"
#include "platform/runtime/support/json.hpp"
#include "plugin.hpp"

namespace dialgym::host {

// "policy.kernel" -> "gaussian"
using Overrides = std::map<std::string, std::string>;

using OptionValue = std::variant<bool, std::int64_t, double, std::string>;
// Names and values, in the order of the schema.
using OptionList = std::vector<std::pair<std::string, OptionValue>>;

// As a user would type it.
std::string format_option_value(const OptionValue& value);
// {"kernel": "linear", "sigma": 5.0}
Json options_to_json(const OptionList& options);
OptionList options_from_json(const Json& json);

// "task", "encoder" or "policy": the first part of the keys of this plugin's options.
std::string_view get_option_scope(const Plugin& plugin);

// The plugin's own options, then those that the host adds: preset, on_masked, pretrain, freeze.
std::vector<Option> get_option_schema(const Plugin& plugin);

// The settings of the preset that `overrides` select, by full key; empty if they select none.
Overrides get_preset_settings(const Plugin& plugin, const Overrides& overrides);

class OptionValues {
 public:
  // Takes the overrides in the plugin's scope; then its preset; then those of `defaults` that it has an option for.
  // A relative path among the overrides starts at the working directory; any other at the plugin's library.
  // Throws BadInput for an unknown key or a value that the schema does not allow.
  OptionValues(const Plugin& plugin, const Overrides& overrides, Overrides defaults = {});

  const std::string& text(std::string_view name) const { return find(name).text; }
  double number(std::string_view name) const { return find(name).number; }

  // The plugin's own options, pointing into this object.
  std::vector<dg_setting> settings() const;
  OptionList to_list() const;
  Json to_json() const;
  // By full key: the options whose values are not the plugin's defaults.
  OptionList list_changed() const;
  // By full key, of the file options that name a file.
  Checksums compute_file_checksums() const;

 private:
  struct Value {
    std::string name;
    dg_option_type type;
    std::string text;
    double number = 0;
    bool is_default = false;

    OptionValue get_typed() const;
  };

  static Value parse(const Option& option, const std::string& key, const std::string& text,
                     const std::filesystem::path& base_directory);
  const Value& find(std::string_view name) const;

  std::string key_prefix_;
  std::vector<Value> values_;
  std::size_t plugin_option_count_;
};

}  // namespace dialgym::host
