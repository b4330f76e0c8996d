#include "config.hpp"

#include <algorithm>
#include <ranges>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "platform/runtime/loader/registry.hpp"
#include "platform/runtime/support/home_directory.hpp"
#include "platform/runtime/support/text.hpp"

namespace dialgym::host {
namespace {

std::uint64_t parse_integer(const std::string& key, const std::string& value, std::uint64_t minimum,
                            std::uint64_t maximum) {
  const auto number = parse_number<std::uint64_t>(value);
  if (!number || *number < minimum || *number > maximum) {
    throw BadInput("{} must be a whole number from {} to {}, not '{}'", key, minimum, maximum, value);
  }
  return *number;
}

std::vector<std::string> parse_task_list(const std::string& text) {
  constexpr std::size_t max_tasks = 100;
  std::vector<std::string> tasks;
  for (const auto part : text | std::views::split(',')) {
    std::string task = boost::trim_copy(std::string(std::from_range, part));
    if (task.empty()) throw BadInput("train_on lists an empty name; give tasks as DOMAIN/SETTING,DOMAIN/SETTING");
    if (std::ranges::contains(tasks, task)) throw BadInput("train_on lists {} twice", task);
    if (tasks.size() == max_tasks) throw BadInput("train_on lists more than {} tasks", max_tasks);
    tasks.push_back(std::move(task));
  }
  return tasks;
}

void flatten_settings(const Json& value, std::string key, Overrides& settings) {
  if (value.is_object()) {
    const std::string prefix = key.empty() || key == "set" || key == "options" ? "" : key + '.';
    for (const auto& [name, member] : value.items()) flatten_settings(member, prefix + name, settings);
    return;
  }
  if (value.is_array() && (key == "train_on" || key == "train-on")) {
    if (!std::ranges::all_of(value, &Json::is_string)) throw BadInput("{} must be a list of tasks", key);
    return flatten_settings(boost::join(value.get<std::vector<std::string>>(), ","), key, settings);
  }
  if (value.is_array()) {
    throw BadInput("{} takes one value, not a list; list several in a suite's [grid], for `dialgym tune` or `bench`",
                   key);
  }
  if (key.ends_with(".id")) key.resize(key.size() - 3);
  if (!settings.emplace(key, value.is_string() ? value.get<std::string>() : dump_json(value)).second) {
    throw BadInput("{} is given twice", key);
  }
}

std::string suggest_config_key(const std::string& key, std::span<const std::string> option_keys) {
  std::vector<std::string> known{"task",     "encoder",     "policy", "seed",       "train",
                                 "train_on", "train_block", "test",   "eval_every", "validation"};
  const std::string expected =
      format_text("expected {}, or an option that `dialgym describe` lists, with its prefix task., encoder. or policy.",
                  boost::join(known, ", "));
  known.append_range(option_keys);
  const std::string suggestion = suggest_key(key, known, expected);
  return suggestion.ends_with('?') ? suggestion : expected;
}

}  // namespace

std::string suggest_key(const std::string& key, std::span<const std::string> known_keys, std::string_view fallback) {
  const auto remove_scope = [](const std::string& text) { return text.substr(text.find('.') + 1); };
  const auto found = std::ranges::find(known_keys, remove_scope(key), remove_scope);
  return found == known_keys.end() ? suggest_name(key, known_keys, fallback)
                                   : format_text("did you mean '{}'?", *found);
}

UnknownKeyError::UnknownKeyError(const std::string& key, std::span<const std::string> option_keys)
    : BadInput("unknown key '{}'; {}", key, suggest_config_key(key, option_keys)), key_(key) {}

void RunConfig::set(const std::string& key, const std::string& value) {
  constexpr std::uint64_t max_seed = (std::uint64_t{1} << 53) - 1;  // Every reader of JSON keeps these exact.
  constexpr std::uint64_t max_training = max_budget.train;
  constexpr std::uint64_t max_test = max_budget.test;
  if (key == "task") {
    task = value;
  } else if (key == "encoder") {
    encoder = value;
  } else if (key == "policy") {
    policy = value;
  } else if (key == "seed") {
    seed = parse_integer(key, value, 0, max_seed);
  } else if (key == "train") {
    train = parse_integer(key, value, 0, max_training);
    train_is_set = true;
  } else if (key == "train_on" || key == "train-on") {
    train_on = parse_task_list(value);
  } else if (key == "train_block" || key == "train-block") {
    train_block = parse_integer(key, value, 1, max_training);
  } else if (key == "test") {
    test = parse_integer(key, value, 1, max_test);
    test_is_set = true;
  } else if (key == "eval_every" || key == "eval-every") {
    eval_every = parse_integer(key, value, 0, max_training);
  } else if (key == "validation") {
    validation = parse_integer(key, value, 1, max_test);
  } else if (key.starts_with("task.") || key.starts_with("encoder.") || key.starts_with("policy.")) {
    options[key] = value;
    option_directories.erase(key);
  } else {
    throw UnknownKeyError(key);
  }
}

void RunConfig::set(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) throw BadInput("--set takes KEY=VALUE, not '{}'", assignment);
  set(boost::trim_copy(std::string(assignment.substr(0, equals))),
      boost::trim_copy(std::string(assignment.substr(equals + 1))));
}

void RunConfig::set_all(const Json& table, const std::filesystem::path& directory) {
  Overrides settings;
  flatten_settings(table, "", settings);
  // The plugins come first, so that the caller knows their options after an UnknownKeyError.
  std::vector<std::pair<std::string, std::string>> ordered(settings.begin(), settings.end());
  std::ranges::stable_partition(ordered, [](const auto& setting) { return is_plugin_key(setting.first); });
  for (const auto& [key, value] : ordered) {
    const bool is_plugin_path = (key == "encoder" || key == "policy") && is_path(value);
    set(key, is_plugin_path ? (directory / expand_home_directory(value)).string() : value);
    if (options.contains(key)) option_directories[key] = directory;
  }
}

void RunConfig::resolve_file_options(const Plugin& plugin) {
  for (const Option& option : get_option_schema(plugin)) {
    if (option.type != DG_OPTION_FILE) continue;
    const std::string key = format_text("{}.{}", get_option_scope(plugin), option.name);
    const auto directory = option_directories.extract(key);
    if (const auto value = options.find(key); directory && value != options.end() && !value->second.empty()) {
      value->second = directory.mapped() / expand_home_directory(value->second);
    }
  }
}

std::string RunConfig::format_train_on() const { return boost::join(train_on, ","); }

}  // namespace dialgym::host
