#include "lookup.hpp"

#include <algorithm>

#include <dialgym/error.hpp>

#include "platform/runtime/support/text.hpp"
#include "plugin_files.hpp"

namespace dialgym::host {

std::vector<Plugin> find_plugins(Registry& registry, const std::string& name) {
  if (name.ends_with(".so") || parse_script_name(name) || std::filesystem::is_regular_file(name))
    return registry.load_named_library(name);
  if (name.contains('/')) return {};
  std::vector<Plugin> plugins;
  std::vector<std::string> known;
  for (const dg_plugin_kind kind : {DG_PLUGIN_DOMAIN, DG_PLUGIN_ENCODER, DG_PLUGIN_POLICY}) {
    for (const PluginSummary& plugin : registry.list_plugins(kind)) {
      known.push_back(plugin.id);
      if (plugin.id == name) plugins.push_back(registry.find(kind, name));
    }
  }
  const auto is_domain = [&](const TaskEntry& task) { return task.id.starts_with(name + '/'); };
  if (plugins.empty() && std::ranges::none_of(registry.tasks(), is_domain)) {
    if (const std::string built = format_text("{0}/build/{0}.so", name); std::filesystem::exists(built)) {
      throw BadInput("'{}' is a project, which DIALGYM_PLUGIN_PATH does not name; give its library, {}", name, built);
    }
    for (const std::filesystem::path& script : list_scripts(name)) {
      throw BadInput("'{}' is a project, which DIALGYM_PLUGIN_PATH does not name; give its file, {}", name,
                     script.string());
    }
    throw BadInput("unknown task or plugin '{}'; {}", name, suggest_name(name, known, "`dialgym list` shows all"));
  }
  return plugins;
}

}  // namespace dialgym::host
