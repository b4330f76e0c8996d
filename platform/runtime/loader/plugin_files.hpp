// The files that hold plugins: shared libraries, and Python scripts.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/abi/plugin.h>

#include "search_paths.hpp"

namespace dialgym::host {

// FILE.py, FILE.py:CLASS, or class:CLASS for a class that has no file, as in a notebook.
struct ScriptName {
  std::filesystem::path file;  // Empty for class:CLASS.
  std::string class_name;      // Empty for every plugin in the file.

  std::string to_string() const;
};

// Empty if `name` has none of those forms.
std::optional<ScriptName> parse_script_name(std::string_view name);

// The .so files of an entry of the plugin path, sorted. The entry may itself be a file, or not exist.
std::vector<std::filesystem::path> list_libraries(const std::filesystem::path& entry);
// Likewise the .py files. Of a directory, only those whose text defines a plugin class: importing a script runs it.
std::vector<std::filesystem::path> list_scripts(const std::filesystem::path& entry);

std::vector<std::filesystem::path> list_builtin_libraries(const SearchPaths& search_paths, dg_plugin_kind kind);
bool is_builtin_library(const std::filesystem::path& canonical_file, const SearchPaths& search_paths);

}  // namespace dialgym::host
