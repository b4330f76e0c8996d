#pragma once

#include <span>
#include <vector>

#include <dialgym/abi/clean_target.h>

#include "platform/runtime/loader/task.hpp"

namespace dialgym::host {

// Resizes `targets` to a row for each action of `script`, and fills it. Clean targets are hidden state, so the script
// must be of a training dialogue. The task must have the extension.
inline void compute_clean_targets(const Task& task, Script script, std::vector<float>& targets) {
  targets.resize(PackedActions{script.actions}.count_actions() * task.spec().observation.width);
  task.plugin().call(task.extension<dg_clean_target_functions>(DG_EXTENSION_CLEAN_TARGET)->write, task.handle(),
                     to_abi(script), targets.data());
  task.plugin().require_finite(targets, "a clean target");
}

}  // namespace dialgym::host
