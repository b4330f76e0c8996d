#include "run_request.hpp"

#include <nlohmann/json.hpp>

#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/support/toml.hpp"

namespace dialgym::host {
namespace {

// Explains two other things that users pass in place of a config: a task's id and a suite.
Json read_run_config(const std::filesystem::path& file) {
  const bool resembles_task_id =
      file.is_relative() && !file.has_extension() && std::ranges::distance(file.begin(), file.end()) == 2;
  if (std::error_code ignored; resembles_task_id && !exists(file, ignored)) {
    throw BadInput("cannot read the config {0}: no such file; to name a task, give --task {0}", file.string());
  }
  Json table = read_toml(file);
  if (table.contains("tasks") && table.contains("policies")) {
    throw BadInput("{} is a suite, not the config of one run; give it to `dialgym bench` or `dialgym tune`",
                   file.string());
  }
  return table;
}

void apply_request(Registry& registry, const RunRequest& request, RunConfig& config) {
  const auto suggest_option = [&](const UnknownKeyError& error) {
    for (const auto& [key, value] : request.settings) {
      if (is_plugin_key(key)) config.set(key, value);
    }
    return UnknownKeyError(error.key(), list_option_keys(registry, config));
  };
  if (!request.config_file.empty()) {
    const Json table = read_run_config(request.config_file);
    try {
      config.set_all(table, request.config_file.parent_path());
    } catch (const UnknownKeyError& error) {
      throw BadInput("{}: {}", request.config_file.string(), suggest_option(error).what());
    } catch (const BadInput& error) {
      throw BadInput("{}: {}", request.config_file.string(), error.what());
    }
  }
  try {
    for (const auto& [key, value] : request.settings) config.set(key, value);
    for (const std::string& assignment : request.assignments) config.set(assignment);
  } catch (const UnknownKeyError& error) {
    throw suggest_option(error);
  }
}

}  // namespace

std::vector<std::string> list_option_keys(Registry& registry, const RunConfig& config) {
  std::vector<std::string> keys;
  const auto add_options = [&](const Plugin& plugin) {
    for (const Option& option : get_option_schema(plugin)) {
      keys.push_back(format_text("{}.{}", get_option_scope(plugin), option.name));
    }
  };
  std::string encoder = config.encoder;
  if (!config.policy.empty()) {
    const Plugin policy = registry.find(DG_PLUGIN_POLICY, config.policy);
    add_options(policy);
    if (encoder.empty()) encoder = policy.default_encoder();
    if (policy.needs(DG_IGNORES_FEATURES)) encoder.clear();
  }
  if (is_path(encoder) && std::filesystem::is_directory(encoder)) {
    keys.insert(keys.end(), {"encoder.freeze", "encoder.pretrain"});  // A saved encoder's other options are fixed.
  } else if (!encoder.empty()) {
    add_options(registry.find(DG_PLUGIN_ENCODER, encoder));
  }
  if (!config.task.empty()) add_options(registry.find_domain(config.task));
  return keys;
}

RunConfig make_run_config(Registry& registry, const RunRequest& request, const RunControl& control) {
  RunConfig requested;
  apply_request(registry, request, requested);
  const std::filesystem::path saved_file = control.out / identity_name;
  if (!control.resume || !exists(saved_file)) return requested;
  RunConfig config = read_identity(saved_file).config;
  apply_request(registry, request, config);
  if (requested.encoder.empty()) registry.require_trusted(config.encoder);
  if (requested.policy.empty()) registry.require_trusted(config.policy);
  return config;
}

}  // namespace dialgym::host
