// Marking an encoder or a policy whose saved state serves on any task: portable(policy<T>({...})).
// abi/portable.h says what that promises.
#pragma once

#include "abi/portable.h"
#include "plugin.hpp"

namespace dialgym {

inline Plugin portable(Plugin plugin) {
  static constexpr dg_portable_functions functions{sizeof functions};
  plugin.extensions.push_back({DG_EXTENSION_PORTABLE, &functions});
  return plugin;
}

}  // namespace dialgym
