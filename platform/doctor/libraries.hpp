// Queries to the dynamic loader.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace dialgym::host {

// The files that a loaded library links to directly; with an empty path, those of the executable.
std::set<std::filesystem::path> list_dependencies(const std::filesystem::path& loaded_library);

// The dynamic loader's error if a direct or indirect dependency of `library` is missing, or else "". Runs no code of
// them.
std::string find_missing_dependency(const std::filesystem::path& library);

// Loads a plugin file in a child process. Returns the failure if that crashed, timed out or exited, or else "".
// Call it before LibTorch is loaded.
std::string try_load_in_subprocess(const std::filesystem::path& file);

}  // namespace dialgym::host
