// Finding plugins and tasks by name.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/domain_types.hpp>

#include "manifest.hpp"
#include "plugin.hpp"

namespace dialgym::host {

// Whether `name` means a file or a directory, not an id.
bool is_path(std::string_view name);

// Tries libraries in this order, and stops at the first with the plugin, so that LibTorch stays out of runs that do
// not use it: those named after the plugin (the user's first), the built-in ones, the user's others.
// Not thread-safe.
class Registry {
 public:
  using WarningHandler = std::function<void(std::string_view message)>;

  Registry(SearchPaths search_paths, WarningHandler warning_handler);

  // An encoder or a policy, by id or by the path of its library; see load_named_library. Throws BadInput with a
  // suggestion.
  Plugin find(dg_plugin_kind kind, const std::string& name);
  // Throws BadInput with a suggestion.
  Plugin find_domain(const std::string& task_id);

  // One for each id that `find` accepts. Loads the libraries that may hold the kind and have no manifest, and warns of
  // those that cannot be loaded.
  std::vector<PluginSummary> list_plugins(dg_plugin_kind kind);
  std::vector<Plugin> all(dg_plugin_kind kind);
  std::vector<TaskEntry> tasks();

  // Loads a library that the user named, and records that it is trusted from now on.
  std::vector<Plugin> load_named_library(const std::filesystem::path& file);
  // Call it for a plugin's name that comes from a stored run, which may be someone else's. Throws BadInput if `name`
  // is the path of a library that the user has neither installed nor named.
  void require_trusted(const std::string& name) const;

  const SearchPaths& search_paths() const { return search_paths_; }
  void warn(std::string_view message) const { warning_handler_(message); }

 private:
  std::vector<std::filesystem::path> list_candidates(dg_plugin_kind kind) const;
  std::vector<std::filesystem::path> order_candidates(dg_plugin_kind kind, std::string_view file_stem) const;
  std::optional<Plugin> search(dg_plugin_kind kind, std::string_view file_stem,
                               const std::function<bool(const Plugin&)>& matches);
  const std::vector<Plugin>& load_or_warn(const std::filesystem::path& file);
  bool is_installed(const std::filesystem::path& canonical_file) const;
  std::filesystem::path get_trust_record(const std::filesystem::path& canonical_file) const;

  SearchPaths search_paths_;
  WarningHandler warning_handler_;
  std::vector<std::filesystem::path> user_libraries_;
  std::map<std::filesystem::path, std::vector<Plugin>> loaded_;
};

}  // namespace dialgym::host
