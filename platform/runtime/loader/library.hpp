#pragma once

#include <filesystem>
#include <vector>

#include "plugin.hpp"

namespace dialgym::host {

// Null if the library, which is never unloaded, does not export `name`. Throws BadInput if it cannot be loaded.
void* load_symbol(const std::filesystem::path& path, const char* name);

// Loads a library, which is never unloaded, or the classes of a script name. Throws BadInput if it is no plugin, has
// another ABI version, or has an invalid descriptor.
std::vector<Plugin> load_library(const std::filesystem::path& path, const SearchPaths& search_paths);

}  // namespace dialgym::host
