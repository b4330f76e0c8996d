#include "registry.hpp"

#include <algorithm>
#include <ranges>

#include <dialgym/error.hpp>

#include "library.hpp"
#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/checksum.hpp"
#include "platform/runtime/support/files.hpp"
#include "platform/runtime/support/text.hpp"
#include "plugin_files.hpp"
#include "task.hpp"
#include "task_id.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view list_hint = "`dialgym list` shows all";

Plugin select_only_plugin(std::vector<Plugin> plugins, dg_plugin_kind kind, const std::string& file) {
  std::erase_if(plugins, [&](const Plugin& plugin) { return plugin.descriptor().kind != kind; });
  if (plugins.empty()) throw BadInput("{} holds no {}", file, get_kind_name(kind));
  if (plugins.size() > 1) {
    if (const std::optional<ScriptOrigin>& script = plugins.front().script()) {
      throw BadInput("{0} holds more than one {1}; name its class, as in {0}:{2}", file, get_kind_name(kind),
                     script->class_name);
    }
    throw BadInput("{} holds more than one {}; put its directory in DIALGYM_PLUGIN_PATH and give an id, such as {}",
                   file, get_kind_name(kind), plugins.front().id());
  }
  return plugins.front();
}

// Without the class of FILE.py:CLASS.
fs::path get_plugin_file(const std::string& name) {
  const std::optional<ScriptName> script = parse_script_name(name);
  return script ? script->file : fs::path(name);
}

bool has_stem(const fs::path& file, std::string_view stem) {
  return file.stem() == stem || file.stem() == format_text("lib{}", stem);
}

}  // namespace

bool is_path(std::string_view name) {
  if (const auto script = parse_script_name(name)) return !script->file.empty();
  return name.contains('/') || name.ends_with(".so") || name == ".";
}

Registry::Registry(SearchPaths search_paths, WarningHandler warning_handler)
    : search_paths_(std::move(search_paths)), warning_handler_(std::move(warning_handler)) {
  for (const fs::path& entry : search_paths_.user_plugins) user_libraries_.append_range(list_libraries(entry));
  for (const fs::path& entry : search_paths_.user_plugins) user_libraries_.append_range(list_scripts(entry));
}

std::vector<fs::path> Registry::list_candidates(dg_plugin_kind kind) const {
  std::vector<fs::path> files = user_libraries_;
  if (kind == DG_PLUGIN_DOMAIN) std::erase_if(files, [](const fs::path& file) { return file.extension() == ".py"; });
  files.append_range(list_builtin_libraries(search_paths_, kind));
  return files;
}

const std::vector<Plugin>& Registry::load_or_warn(const fs::path& file) {
  const auto [entry, is_new] = loaded_.try_emplace(file);
  try {
    if (is_new) entry->second = load_library(file, search_paths_);
  } catch (const BadInput& error) {
    warn(error.what());
  }
  return entry->second;
}

std::vector<fs::path> Registry::order_candidates(dg_plugin_kind kind, std::string_view file_stem) const {
  std::vector<fs::path> candidates = list_candidates(kind);
  std::vector<fs::path> order = candidates;
  std::erase_if(order, [&](const fs::path& file) { return !has_stem(file, file_stem); });
  std::ranges::stable_partition(candidates,
                                [&](const fs::path& file) { return !std::ranges::contains(user_libraries_, file); });
  order.append_range(candidates);
  return order;
}

std::optional<Plugin> Registry::search(dg_plugin_kind kind, std::string_view file_stem,
                                       const std::function<bool(const Plugin&)>& matches) {
  for (const fs::path& file : order_candidates(kind, file_stem)) {
    const std::vector<PluginSummary> manifest = read_manifest(file);
    if (!manifest.empty() && !std::ranges::contains(manifest, file_stem, &PluginSummary::id)) continue;
    // A broken library with the plugin's own name is an error, not a reason to use another.
    if (has_stem(file, file_stem) || !manifest.empty()) load_library(file, search_paths_);
    for (const Plugin& plugin : load_or_warn(file)) {
      if (plugin.descriptor().kind == kind && matches(plugin)) return plugin;
    }
  }
  return std::nullopt;
}

Plugin Registry::find(dg_plugin_kind kind, const std::string& name) {
  if (is_path(name) || parse_script_name(name)) return select_only_plugin(load_named_library(name), kind, name);
  if (auto found = search(kind, name, [&](const Plugin& plugin) { return plugin.id() == name; })) return *found;
  std::vector<std::string> ids;
  for (const PluginSummary& plugin : list_plugins(kind)) ids.push_back(plugin.id);
  throw BadInput("unknown {} '{}'; {}", get_kind_name(kind), name, suggest_name(name, ids, list_hint));
}

Plugin Registry::find_domain(const std::string& task_id) {
  const auto has_task = [&](const Plugin& domain) {
    return std::ranges::contains(list_tasks(domain), task_id, &TaskEntry::id);
  };
  if (auto found = search(DG_PLUGIN_DOMAIN, get_domain_name(task_id), has_task)) return *found;
  std::vector<std::string> ids;
  for (const TaskEntry& task : tasks()) {
    if (task.id.starts_with(task_id + '/')) {
      throw BadInput("the task '{}' needs a setting, such as '{}'", task_id, task.id);
    }
    ids.push_back(task.id);
  }
  throw BadInput("unknown task '{}'; {}", task_id, suggest_name(task_id, ids, list_hint));
}

std::vector<PluginSummary> Registry::list_plugins(dg_plugin_kind kind) {
  std::vector<std::string> ids;
  std::map<std::pair<fs::path, std::string>, PluginSummary> summaries;
  for (const fs::path& file : list_candidates(kind)) {
    const std::vector<PluginSummary> manifest = read_manifest(file);
    for (const PluginSummary& plugin : manifest.empty() ? summarize_plugins(load_or_warn(file)) : manifest) {
      if (plugin.kind != kind) continue;
      summaries.try_emplace({file, plugin.id}, plugin);
      if (!std::ranges::contains(ids, plugin.id)) ids.push_back(plugin.id);
    }
  }
  std::vector<PluginSummary> plugins;
  for (const std::string& id : ids) {
    for (const fs::path& file : order_candidates(kind, id)) {
      if (!summaries.contains({file, id})) continue;
      plugins.push_back(summaries.at({file, id}));
      break;
    }
  }
  return plugins;
}

std::vector<Plugin> Registry::all(dg_plugin_kind kind) {
  std::vector<Plugin> plugins;
  for (const PluginSummary& plugin : list_plugins(kind)) plugins.push_back(find(kind, plugin.id));
  return plugins;
}

std::vector<TaskEntry> Registry::tasks() {
  std::vector<TaskEntry> entries;
  for (const Plugin& domain : all(DG_PLUGIN_DOMAIN)) entries.append_range(list_tasks(domain));
  return entries;
}

bool Registry::is_installed(const fs::path& canonical_file) const {
  return is_builtin_library(canonical_file, search_paths_) ||
         std::ranges::any_of(user_libraries_,
                             [&](const fs::path& file) { return fs::weakly_canonical(file) == canonical_file; });
}

// One file for each library, so that concurrent processes need no lock.
fs::path Registry::get_trust_record(const fs::path& canonical_file) const {
  return search_paths_.trusted_libraries / compute_sha256(canonical_file.string());
}

std::vector<Plugin> Registry::load_named_library(const fs::path& file) {
  std::vector<Plugin> plugins = load_library(file, search_paths_);
  if (get_plugin_file(file).empty()) return plugins;
  const fs::path canonical_file = fs::canonical(get_plugin_file(file));
  try {
    if (const fs::path record = get_trust_record(canonical_file); !is_installed(canonical_file) && !exists(record)) {
      ensure_directory(record.parent_path());
      write_atomically(record, canonical_file.string() + '\n');
    }
  } catch (const std::runtime_error& error) {
    warn(format_text("{}; to open a run that uses {}, add it to DIALGYM_PLUGIN_PATH", error.what(), file.string()));
  }
  return plugins;
}

void Registry::require_trusted(const std::string& name) const {
  std::error_code error;
  // A directory is a saved run, whose encoder is checked when it is loaded.
  if (!is_path(name) || fs::is_directory(get_plugin_file(name), error)) return;
  const fs::path file = fs::canonical(get_plugin_file(name), error);
  if (error) throw BadInput("there is no plugin file {}", name);
  if (is_installed(file) || fs::exists(get_trust_record(file), error)) return;
  throw BadInput(
      "the saved run names the {} {}, which you have neither installed nor used, and loading it would run its "
      "code; if you trust it, give its path to `dialgym describe` once, or add it to DIALGYM_PLUGIN_PATH",
      parse_script_name(name) ? "script" : "library", file.string());
}

}  // namespace dialgym::host
