// Finding and loading the libraries of abi/data.h.
#pragma once

#include <filesystem>
#include <vector>

#include <dialgym/abi/data.h>

namespace dialgym::host {

// The user's, then the built-in ones.
std::vector<std::filesystem::path> list_data_libraries();

// The library is never unloaded. Throws BadInput if it is no data library, or if a descriptor is invalid.
std::vector<const dg_data_set*> load_data_library(const std::filesystem::path& path);

// The first data set of each id. Warns of a library that cannot be loaded.
std::vector<const dg_data_set*> load_data_sets();

}  // namespace dialgym::host
