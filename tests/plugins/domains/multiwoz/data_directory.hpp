#pragma once

#include <filesystem>
#include <optional>

namespace dialgym::multiwoz {

// A temporary data directory with MultiWOZ, imported from $DIALGYM_DATA/convlab3 at the first call. Empty if that
// directory does not exist.
std::optional<std::filesystem::path> get_data_directory();

}  // namespace dialgym::multiwoz
