// The version number that starts a policy's saved state.
#pragma once

#include <cstdint>

#include <dialgym/bytes.hpp>

namespace dialgym::rl {

// Throws BadInput unless the version is from 1 to `latest`.
inline std::uint32_t read_format_version(Reader& reader, std::uint32_t latest) {
  const auto version = reader.value<std::uint32_t>();
  if (version < 1 || version > latest) {
    throw BadInput("the saved policy has format {}, and this plugin reads format {} or earlier", version, latest);
  }
  return version;
}

}  // namespace dialgym::rl
