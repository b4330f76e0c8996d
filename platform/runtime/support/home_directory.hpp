#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

namespace dialgym::host {

// Replaces the `~` of a leading `~/` with $HOME. Shells do not expand it in a file, in quotes or after `--flag=`.
inline std::string expand_home_directory(std::string_view path) {
  const char* const home = std::getenv("HOME");
  if (!path.starts_with("~/") || home == nullptr || *home == '\0') return std::string(path);
  return std::string(home).append(path.substr(1));
}

}  // namespace dialgym::host
