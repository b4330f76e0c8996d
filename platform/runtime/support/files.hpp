#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace dialgym::host {

inline constexpr std::size_t megabyte = 1 << 20;

// Throws BadInput if the file is larger than `limit`. A pipe or a missing file has no size, and passes.
void require_size_within(const std::filesystem::path& path, std::size_t limit);

// Throws BadInput if the file cannot be read or is larger than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

// Whatever happens meanwhile, the file holds either what it held before or all of `bytes`.
void write_atomically(const std::filesystem::path& path, std::string_view bytes);

// Creates a directory, and excludes other dialgym processes from it for the lifetime of this object.
class DirectoryLock {
 public:
  // Throws BadInput if another process holds it.
  explicit DirectoryLock(const std::filesystem::path& directory);
  ~DirectoryLock();
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace dialgym::host
