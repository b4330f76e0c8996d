#pragma once

#include <cstdint>
#include <string>

#include "platform/suites/suite.hpp"

namespace dialgym::host::tuning {

// The TOML config with which `dialgym run` repeats the cell's run of `seed`. Its paths are absolute.
std::string format_config_file(const Cell& cell, std::uint64_t seed);

}  // namespace dialgym::host::tuning
