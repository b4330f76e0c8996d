#pragma once

#include <filesystem>
#include <string>

namespace dialgym::host {

// Renames a file to FILE.old, or FILE.old.old if that is taken, and returns the new name.
inline std::string backup_file(const std::filesystem::path& file) {
  std::string backup = file.string() + ".old";
  while (std::filesystem::exists(backup)) backup += ".old";
  std::filesystem::rename(file, backup);
  return backup;
}

}  // namespace dialgym::host
