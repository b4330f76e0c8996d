#include "options.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <boost/algorithm/string/predicate.hpp>

#include <dialgym/abi/encoder_training.h>
#include <dialgym/error.hpp>

#include "platform/runtime/support/home_directory.hpp"
#include "platform/runtime/support/text.hpp"

namespace dialgym::host {
namespace {

std::vector<std::string> split_text(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) {
    if (!part.empty()) parts.emplace_back(std::string_view(part));
  }
  return parts;
}

std::span<const dg_preset> get_presets(const Plugin& plugin) {
  return {plugin.descriptor().presets, plugin.descriptor().preset_count};
}

}  // namespace

std::string_view get_option_scope(const Plugin& plugin) {
  return plugin.descriptor().kind == DG_PLUGIN_DOMAIN ? "task" : get_kind_name(plugin.descriptor().kind);
}

std::vector<Option> get_option_schema(const Plugin& plugin) {
  std::vector<Option> schema;
  for (const dg_option& option : std::span(plugin.descriptor().options, plugin.descriptor().option_count)) {
    schema.push_back({option.name, option.help, option.type, option.default_value, option.minimum, option.maximum,
                      option.choices == nullptr ? "" : option.choices});
  }
  if (!get_presets(plugin).empty()) {
    std::string names = "none";
    for (const dg_preset& preset : get_presets(plugin)) names += format_text("|{}", preset.name);
    schema.push_back(Option::choice("preset", "none", names, "Another set of defaults."));
  }
  if (plugin.descriptor().kind == DG_PLUGIN_DOMAIN) {
    schema.push_back(Option::choice("on_masked", "error", "error|waste",
                                    "What an action that the mask forbids does: stop, or cost one turn."));
  }
  if (plugin.extension<dg_encoder_training_functions>(DG_EXTENSION_ENCODER_TRAINING) != nullptr) {
    schema.push_back(Option::integer("pretrain", 0, 0, 1e7,
                                     "How many of the training dialogues come first, with random actions, "
                                     "and train the encoder alone."));
    schema.push_back(Option::flag("freeze", false, "Do not update the encoder while the policy trains."));
  }
  return schema;
}

Overrides get_preset_settings(const Plugin& plugin, const Overrides& overrides) {
  Overrides settings;
  const auto selected = overrides.find(format_text("{}.preset", get_option_scope(plugin)));
  for (const dg_preset& preset : get_presets(plugin)) {
    if (selected == overrides.end() || !boost::iequals(selected->second, preset.name)) continue;
    for (const std::string& setting : split_text(preset.settings, ' ')) {
      const std::size_t equals = setting.find('=');
      if (equals == std::string::npos)
        plugin.throw_contract_error(format_text("has '{}' in a preset, not KEY=VALUE", setting));
      const std::string key = setting.substr(0, equals);
      settings[key.contains('.') ? key : format_text("{}.{}", get_option_scope(plugin), key)] =
          setting.substr(equals + 1);
    }
  }
  return settings;
}

std::string format_option_value(const OptionValue& value) {
  return std::visit([](const auto& held) { return format_text("{}", held); }, value);
}

OptionValues::OptionValues(const Plugin& plugin, const Overrides& overrides, Overrides defaults)
    : key_prefix_(format_text("{}.", get_option_scope(plugin))),
      plugin_option_count_(plugin.descriptor().option_count) {
  const std::vector<Option> schema = get_option_schema(plugin);
  Overrides merged = overrides;
  merged.merge(get_preset_settings(plugin, overrides));

  std::vector<std::string> names;
  names.reserve(schema.size());
  for (const Option& option : schema) names.push_back(option.name);
  for (const auto& [key, value] : merged) {
    if (!key.starts_with(key_prefix_)) continue;
    if (const std::string name = key.substr(key_prefix_.size()); !std::ranges::contains(names, name)) {
      throw BadInput("unknown option '{}' of {}; {}", key, plugin.title(),
                     suggest_name(name, names, format_text("see `dialgym describe {}`", plugin.id())));
    }
  }

  merged.merge(defaults);
  const std::filesystem::path library_directory = plugin.library().parent_path();
  for (const Option& option : schema) {
    const std::string key = key_prefix_ + option.name;
    const std::string& text = merged.try_emplace(key, option.default_value).first->second;
    Value value = parse(option, key, text, overrides.contains(key) ? "" : library_directory);
    try {
      value.is_default = text == option.default_value ||
                         value.text == parse(option, key, option.default_value, library_directory).text;
    } catch (const BadInput&) {
      value.is_default = false;  // An invalid default, such as a missing file, matters only where it is used.
    }
    values_.push_back(std::move(value));
  }
}

OptionValues::Value OptionValues::parse(const Option& option, const std::string& key, const std::string& text,
                                        const std::filesystem::path& base_directory) {
  if (option.type == DG_OPTION_FLAG) {
    const bool is_true = boost::iequals(text, "true") || text == "1";
    if (!is_true && !boost::iequals(text, "false") && text != "0") {
      throw BadInput("{} must be true or false, not '{}'", key, text);
    }
    return {option.name, option.type, is_true ? "true" : "false", is_true ? 1.0 : 0.0};
  }
  if (option.type == DG_OPTION_FILE) {
    if (text.empty()) return {option.name, option.type};
    const std::filesystem::path file = std::filesystem::absolute(base_directory / expand_home_directory(text));
    if (std::error_code ignored; !is_regular_file(file, ignored)) {
      throw BadInput("{} must name a file, and there is no file {}", key, file.string());
    }
    return {option.name, option.type, canonical(file.parent_path()) / file.filename()};
  }
  if (option.type == DG_OPTION_TEXT) {
    const std::vector<std::string> choices = split_text(option.choices, '|');
    if (choices.empty()) return {option.name, option.type, text};
    const auto choice = std::ranges::find_if(choices, [&](const auto& name) { return boost::iequals(name, text); });
    if (choice == choices.end()) throw BadInput("{} cannot be '{}'; {}", key, text, suggest_name(text, choices));
    return {option.name, option.type, *choice};
  }
  const bool is_integer = option.type == DG_OPTION_INTEGER;
  const auto format_number = [&](double number) {
    return is_integer ? format_text("{:.0f}", number) : format_text("{}", number);
  };
  const double number = parse_number<double>(text).value_or(NAN);
  if (!std::isfinite(number) || number < option.minimum || number > option.maximum ||
      (is_integer && number != std::trunc(number))) {
    throw BadInput("{} must be a {}number from {} to {}, not '{}'", key, is_integer ? "whole " : "",
                   format_number(option.minimum), format_number(option.maximum), text);
  }
  return {option.name, option.type, format_number(number), number};
}

OptionValue OptionValues::Value::get_typed() const {
  switch (type) {
    case DG_OPTION_FLAG:
      return number != 0;
    case DG_OPTION_INTEGER:
      return static_cast<std::int64_t>(number);
    case DG_OPTION_REAL:
      return number;
    default:
      return text;
  }
}

const OptionValues::Value& OptionValues::find(std::string_view name) const {
  const auto value = std::ranges::find(values_, name, &Value::name);
  if (value == values_.end()) throw std::logic_error(format_text("there is no option {}", name));
  return *value;
}

std::vector<dg_setting> OptionValues::settings() const {
  std::vector<dg_setting> settings;
  for (const Value& value : std::span(values_).first(plugin_option_count_)) {
    settings.push_back({value.name.c_str(), value.text.c_str(), value.number});
  }
  return settings;
}

OptionList OptionValues::to_list() const {
  OptionList options;
  for (const Value& value : values_) options.emplace_back(value.name, value.get_typed());
  return options;
}

OptionList OptionValues::list_changed() const {
  OptionList options;
  for (const Value& value : values_) {
    if (!value.is_default) options.emplace_back(key_prefix_ + value.name, value.get_typed());
  }
  return options;
}

Checksums OptionValues::compute_file_checksums() const {
  Checksums checksums;
  for (const Value& value : values_) {
    if (value.type != DG_OPTION_FILE || value.text.empty()) continue;
    checksums.emplace(key_prefix_ + value.name, compute_file_sha256(value.text));
  }
  return checksums;
}

}  // namespace dialgym::host
