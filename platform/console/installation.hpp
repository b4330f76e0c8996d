// The directories of this executable's installation and of its user, and the plugins in them.
#pragma once

#include <filesystem>
#include <vector>

#include "platform/runtime/loader/registry.hpp"

namespace dialgym::host {

// For a host that runs inside another program, such as Python. Call it before anything else here.
void set_executable_path(std::filesystem::path path);
// Of `dialgym`.
std::filesystem::path get_executable_path();
// PREFIX/lib/dialgym, for PREFIX/bin/dialgym.
std::filesystem::path get_builtin_plugin_directory();
// $DIALGYM_PLUGIN_PATH, then the executable's directory.
std::vector<std::filesystem::path> get_user_plugin_directories();
// The subdirectory dialgym of the XDG data directory.
std::filesystem::path get_default_data_directory();
// $DIALGYM_DATA, then the default data directory.
std::vector<std::filesystem::path> get_data_directories();

// For the registries that open_registry returns from now on.
void set_script_loader(ScriptLoader loader);

// A registry that searches those directories, and prints its warnings on stderr.
Registry open_registry();

}  // namespace dialgym::host
