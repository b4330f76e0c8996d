
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "platform/conformance/checks.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/loader/description.hpp"
#include "platform/runtime/loader/encoder.hpp"
#include "platform/runtime/loader/lookup.hpp"
#include "platform/runtime/loader/registry.hpp"
#include "platform/runtime/loader/task.hpp"

namespace dialgym::host::cli {
namespace {

struct DescribeArguments {
  std::string name, task;
  std::vector<std::string> assignments;
  bool json = false;
};

void print_group(const std::string& name, std::int32_t first, std::int32_t count) {
  print_line("  {:4} to {:4}  {}", first, first + count - 1, name);
}

Json describe_features(Registry& registry, const Plugin& plugin, const DescribeArguments& arguments) {
  RunConfig config;
  for (const std::string& assignment : arguments.assignments) {
    if (!assignment.starts_with("task.") && !assignment.starts_with("encoder.")) {
      throw BadInput("--set takes task.KEY=VALUE or encoder.KEY=VALUE here, not '{}'", assignment);
    }
    config.set(assignment);
  }
  const std::string task_id =
      arguments.task.empty() ? find_default_task(registry.search_paths().builtin_plugins).value_or("") : arguments.task;
  const Task task(registry.find_domain(task_id), task_id, config.options);
  const Encoder encoder(plugin, OptionValues(plugin, config.options), task, 0);
  const Layout& features = encoder.features();
  Json groups = Json::array();
  for (const Group& group : features.groups) {
    groups.push_back({{"name", group.name}, {"first", group.first}, {"count", group.count}});
  }
  return {{"task", task_id},
          {"observation_width", task.spec().observation.width},
          {"width", features.width},
          {"labels", features.labels},
          {"groups", groups}};
}

void print_features(const Json& features) {
  if (features.contains("error")) {
    return print_line("\nFeatures depend on --task and --set. The defaults fail: {}",
                      features["error"].get<std::string>());
  }
  print_line("\nFeatures on {} (--task chooses another): {} entries from an observation of {}{}",
             features["task"].get<std::string>(), features["width"].get<std::size_t>(),
             features["observation_width"].get<std::size_t>(), features["labels"].empty() ? "" : "; --json lists each");
  for (const Json& group : features["groups"]) print_group(group["name"], group["first"], group["count"]);
}

void print_plugin(const Json& plugin) {
  const auto text = [](const Json& value) { return value.get<std::string>(); };
  print_line("{} {}, version {}\n{}", text(plugin["kind"]), text(plugin["id"]), text(plugin["version"]),
             text(plugin["summary"]));
  if (plugin.contains("default_encoder")) print_line("Default encoder: {}", text(plugin["default_encoder"]));
  if (plugin.contains("features")) print_features(plugin["features"]);
  if (!plugin["options"].empty()) print_line("\nOptions:");
  for (const Json& option : plugin["options"]) {
    print_line("  {} = {}  ({})\n      {}", text(option["key"]), text(option["default"]), text(option["values"]),
               text(option["help"]));
  }
  if (!plugin["presets"].empty()) print_line("\nPresets:");
  for (const Json& preset : plugin["presets"]) {
    print_line("  {}: {}\n      {}", text(preset["name"]), text(preset["help"]), text(preset["settings"]));
  }
}

void print_task(const TaskSpec& task, dg_budget budget) {
  print_line("task {}, version {}: error rate {}, at most {} turns", task.id, task.version, task.error_rate,
             task.max_turns);
  print_line("Default budget: {} training and {} test dialogues", budget.train, budget.test);
  print_line("\nObservation, {} entries (--json lists each):", task.observation.width);
  for (const Group& group : task.observation.groups) print_group(group.name, group.first, group.count);
  print_line("\nActions:");
  for (std::size_t index = 0; index < task.actions.size(); ++index) {
    print_line("  {:4}  {}", index, task.actions[index].name);
  }
  print_line("");
}

void execute_describe(const DescribeArguments& arguments) {
  Registry registry = open_registry();
  const std::vector<Plugin> plugins = find_plugins(registry, arguments.name);
  const bool has_feature_arguments = !arguments.task.empty() || !arguments.assignments.empty();
  const auto is_encoder = [](const Plugin& plugin) { return plugin.descriptor().kind == DG_PLUGIN_ENCODER; };
  if (has_feature_arguments && std::ranges::none_of(plugins, is_encoder)) {
    throw BadInput("--task and --set apply to an encoder's features, and {} is no encoder", arguments.name);
  }
  for (const Plugin& plugin : plugins) {
    Json description = describe(plugin);
    try {
      if (is_encoder(plugin)) description["features"] = describe_features(registry, plugin, arguments);
    } catch (const std::exception& error) {
      // An encoder may need an option or another task, and its options must still be shown.
      if (has_feature_arguments) throw;
      description["features"] = {{"error", error.what()}};
    }
    arguments.json ? print_line("{}", dump_json(description, true)) : print_plugin(description);
  }
  if (!plugins.empty()) return;
  const Task task(registry.find_domain(arguments.name), arguments.name);
  const dg_budget budget = task.default_budget();
  if (arguments.json) {
    Json description = describe(task.spec());
    description["default_budget"] = {{"train", budget.train}, {"test", budget.test}};
    return print_line("{}", dump_json(description, true));
  }
  print_task(task.spec(), budget);
  print_plugin(describe(task.plugin()));
}

}  // namespace

void add_describe(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "describe", "Show a task's or a plugin's options and shape", execute_describe);
  command.add_option("name", arguments.name, "A task, a plugin, or a plugin's .so or .py file")->required();
  command.add_option("--task", arguments.task, "The task on which to show an encoder's features [a built-in one]")
      ->type_name("ID");
  add_set_option(command, arguments.assignments, "An option task.* or encoder.*, for those features");
  command.add_flag("--json", arguments.json, "Print JSON");
}

}  // namespace dialgym::host::cli
