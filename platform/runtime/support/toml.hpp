#pragma once

#include <filesystem>

#include "json.hpp"

namespace dialgym::host {

// A TOML file of at most 1 MB, as JSON. Throws BadInput with the file and line.
Json read_toml(const std::filesystem::path& path);

}  // namespace dialgym::host
