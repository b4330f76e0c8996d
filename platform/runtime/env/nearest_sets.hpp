#pragma once

#include <cstdint>
#include <vector>

#include "env_instance.hpp"

namespace dialgym::host {

// For each step that `instance` has taken on a multi-binary task, the ascending indexes of the actions that best
// describe it; see abi/nearest_sets.h.
std::vector<std::vector<std::int32_t>> compute_nearest_sets(const EnvInstance& instance);

}  // namespace dialgym::host
