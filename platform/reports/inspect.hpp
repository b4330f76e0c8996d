#pragma once

#include <filesystem>

namespace dialgym::host {

// Draws the finished run in `directory` into the page `file`.
void inspect(const std::filesystem::path& directory, const std::filesystem::path& file);

}  // namespace dialgym::host
