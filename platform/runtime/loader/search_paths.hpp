#pragma once

#include <filesystem>
#include <vector>

namespace dialgym::host {

class Plugin;
struct ScriptName;
struct SearchPaths;

// Loads the plugins that a script name selects; see plugin_files.hpp. The file of `name` is canonical.
using ScriptLoader = std::vector<Plugin> (*)(const ScriptName& name, const SearchPaths& search_paths);

// Where the runtime finds plugins and data. The application chooses them.
struct SearchPaths {
  std::filesystem::path builtin_plugins;            // Has the subdirectories domains, encoders and policies.
  std::vector<std::filesystem::path> user_plugins;  // Directories, libraries or scripts.
  std::vector<std::filesystem::path> data;          // In order of precedence.
  std::filesystem::path trusted_libraries;          // The directory that records the libraries named by the user.
  ScriptLoader load_script = nullptr;               // Null if the application cannot run Python.
};

}  // namespace dialgym::host
