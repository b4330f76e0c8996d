#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace dialgym::host {

// SHA-256 by name.
using Checksums = std::map<std::string, std::string>;

// In hexadecimal, as sha256sum prints it.
std::string compute_sha256(std::string_view bytes);
std::string compute_file_sha256(const std::filesystem::path& path);

}  // namespace dialgym::host
