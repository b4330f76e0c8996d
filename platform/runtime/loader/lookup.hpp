#pragma once

#include <string>
#include <vector>

#include "registry.hpp"

namespace dialgym::host {

// The plugins of any kind with this id, or in this library; none if the name may be a task's. Throws BadInput with a
// suggestion.
std::vector<Plugin> find_plugins(Registry& registry, const std::string& name);

}  // namespace dialgym::host
