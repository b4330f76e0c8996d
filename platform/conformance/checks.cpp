#include "checks.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

#include <boost/algorithm/string/join.hpp>

#include <dialgym/abi/portable.h>

#include "domain_checks.hpp"
#include "platform/console/console.hpp"
#include "platform/runtime/loader/library.hpp"
#include "platform/runtime/loader/lookup.hpp"
#include "platform/runtime/loader/plugin_files.hpp"
#include "test_instance.hpp"

namespace dialgym::host {
namespace {

bool is_domain(const Plugin& plugin) { return plugin.descriptor().kind == DG_PLUGIN_DOMAIN; }

bool has_task(const Plugin& domain, const std::string& id) {
  return std::ranges::contains(list_tasks(domain), id, &TaskEntry::id);
}

// A policy is checked with its default encoder, so it uses the encoder's options too.
bool uses_option(const Plugin& plugin, std::string_view key) {
  const std::string_view scope = key.substr(0, key.find('.'));
  return scope == "task" || scope == get_option_scope(plugin) || plugin.descriptor().kind == DG_PLUGIN_POLICY;
}

// Validates the defaults and each preset. A default file need not exist if `user_options` name another.
void check_option_schema(const Plugin& plugin, const Overrides& user_options) {
  Overrides overrides;
  for (const Option& option : get_option_schema(plugin)) {
    const std::string key = format_text("{}.{}", get_option_scope(plugin), option.name);
    if (option.type == DG_OPTION_FILE && user_options.contains(key)) overrides[key] = "";
  }
  const OptionValues defaults(plugin, overrides);
  for (const dg_preset& preset : std::span(plugin.descriptor().presets, plugin.descriptor().preset_count)) {
    overrides[format_text("{}.preset", get_option_scope(plugin))] = preset.name;
    const OptionValues preset_values(plugin, overrides);
  }
}

}  // namespace

std::optional<std::string> find_default_task(const std::filesystem::path& builtin_plugins) {
  std::map<std::string, Plugin> domains_by_task;
  for (const std::filesystem::path& file : list_libraries(builtin_plugins / "domains")) {
    // Without data directories, only the tasks that need none are available.
    for (const Plugin& plugin : load_library(file, {.builtin_plugins = builtin_plugins})) {
      if (!is_domain(plugin)) continue;
      for (const TaskEntry& task : list_tasks(plugin)) {
        if (task.available) domains_by_task.emplace(task.id, plugin);
      }
    }
  }
  for (const auto& [id, domain] : domains_by_task) {
    if (Task(domain, id).spec().error_rate > 0) return id;
  }
  return std::nullopt;
}

PluginChecker::PluginChecker(CheckRequest request) : request_(std::move(request)) {
  const std::string& name = request_.name;
  plugins_ = find_plugins(registry_, name);
  if (plugins_.empty()) {
    plugins_.push_back(registry_.find_domain(name));
    if (request_.task.empty()) request_.task = name;
  }
  for (const std::string& key : std::views::keys(request_.options)) {
    if (std::ranges::none_of(plugins_, [&](const Plugin& plugin) { return uses_option(plugin, key); })) {
      throw BadInput("{} has no effect on a check of {}", key, plugins_.front().title());
    }
  }
}

// One available task of each domain.
std::vector<std::string> PluginChecker::list_fallback_tasks(const Plugin& plugin) {
  std::vector<std::string> ids;
  for (const TaskEntry& task : is_domain(plugin) ? list_tasks(plugin) : registry_.tasks()) {
    const bool is_same_domain = !ids.empty() && ids.back().starts_with(task.id.substr(0, task.id.find('/') + 1));
    if (task.available && !is_same_domain) ids.push_back(task.id);
  }
  return ids;
}

void PluginChecker::check_creation(const Plugin& plugin, const CheckReporter& reporter,
                                   const std::function<void(const std::string&)>& create) {
  std::optional<BadInput> first_error;
  const auto try_create = [&](const std::string& task) {
    try {
      create(task);
      first_error.reset();
      return true;
    } catch (const BadInput& error) {
      if (!first_error) first_error = error;
      return false;
    }
  };
  const char* fix = "Creation must succeed with these options; throw BadInput for an unsupported task or option.";
  reporter.run_check("creation", fix, [&]() -> std::string {
    if (!request_.task.empty()) return try_create(request_.task) ? "ok, on " + request_.task : "rejected";
    const std::optional<std::string> default_task = find_default_task(registry_.search_paths().builtin_plugins);
    if (default_task && (!is_domain(plugin) || has_task(plugin, *default_task)) && try_create(*default_task)) {
      return "ok, on " + *default_task;
    }
    for (const std::string& task : list_fallback_tasks(plugin)) {
      if (try_create(task)) return "ok, on " + task;
    }
    if (!first_error)
      first_error = BadInput("{} has no task whose data is installed; see `dialgym list`", plugin.title());
    return "rejected";
  });
  if (first_error) throw BadInput(*first_error);
}

void PluginChecker::check_portability(const Plugin& plugin, const Task& task, const CheckReporter& reporter) {
  constexpr std::size_t max_task_count = 2;
  const char* fix = "Save nothing whose size or meaning depends on the task, or reject that task in the constructor.";
  reporter.run_check(DG_EXTENSION_PORTABLE, fix, [&] {
    const std::unique_ptr<TestInstance> source = make_test_instance(registry_, plugin, task, request_.options);
    if (!source->is_trainable()) return std::string("ok, it has no state");
    const std::size_t dialogue_count = source->train(0);
    std::vector<std::string> checked_tasks;
    for (const std::string& id : list_fallback_tasks(plugin)) {
      if (checked_tasks.size() == max_task_count) break;
      std::unique_ptr<Task> target_task;
      std::unique_ptr<TestInstance> target;
      try {
        target_task = std::make_unique<Task>(registry_.find_domain(id), id);
        if (target_task->spec().observation.width == task.spec().observation.width) continue;
        target = make_test_instance(registry_, plugin, *target_task, request_.options);
      } catch (const BadInput&) {
        continue;
      }
      try {
        target->load(source->save());
      } catch (const BadInput& error) {
        throw std::runtime_error(format_text("the saved state does not load on {}: {}", id, error.what()));
      }
      target->train(target->is_policy() ? dialogue_count : 0);
      checked_tasks.push_back(id);
    }
    return checked_tasks.empty() ? "skipped: it accepts no task of another shape"
                                 : "ok, on " + boost::join(checked_tasks, " and ");
  });
}

CheckStatus PluginChecker::check_plugin(std::size_t index, const CheckReporter& reporter) {
  const Plugin& plugin = plugins_.at(index);
  reporter.write_text(
      format_text("Checking {}, in {}\n", plugin.title(), escape_control_characters(plugin.library().string())));
  try {
    reporter.run_check("options",
                       "Keep each default and each preset's values within the option's limits. A default file must "
                       "exist beside the library, unless --set names another.",
                       [&] { check_option_schema(plugin, request_.options); });
    std::unique_ptr<Task> task;
    if (is_domain(plugin)) {
      check_creation(plugin, reporter, [&](const std::string& id) {
        if (!has_task(plugin, id)) throw BadInput("{} has no task '{}'; see `dialgym list`", plugin.title(), id);
        task = std::make_unique<Task>(plugin, id, request_.options);
      });
      check_domain(*task, request_.options, reporter);
    } else {
      const auto make_instance = [&] { return make_test_instance(registry_, plugin, *task, request_.options); };
      check_creation(plugin, reporter, [&](const std::string& id) {
        task = std::make_unique<Task>(registry_.find_domain(id), id, request_.options);
        make_instance();
      });
      check_instances(make_instance, reporter);
      if (plugin.extension<void>(DG_EXTENSION_PORTABLE) != nullptr) check_portability(plugin, *task, reporter);
    }
  } catch (const CheckFailed&) {
    return CheckStatus::failed;
  }
  return CheckStatus::passed;
}

}  // namespace dialgym::host
