#include "nearest_sets.hpp"

#include <dialgym/abi/nearest_sets.h>

#include "environment.hpp"

namespace dialgym::host {

std::vector<std::vector<std::int32_t>> compute_nearest_sets(const EnvInstance& instance) {
  const Task& task = instance.task();
  const Script script = instance.script();
  std::vector<std::vector<std::int32_t>> sets;
  const auto* functions = task.extension<dg_nearest_sets_functions>(DG_EXTENSION_NEAREST_SETS);
  if (functions == nullptr) {
    Environment replica(task);
    replica.reset(script.seed);
    for (const ActionView action : instance.record().actions) {
      replica.step(action);
      std::vector<std::int32_t>& set = sets.emplace_back();
      if (replica.previous_action() != DG_NONE) set.push_back(replica.previous_action());
    }
    return sets;
  }
  const std::size_t action_count = task.spec().actions.size();
  sets.resize(PackedActions{script.actions}.count_actions());
  std::vector<std::uint8_t> flags(sets.size() * action_count);
  task.plugin().call(functions->write, task.handle(), to_abi(script), flags.data());
  for (std::size_t index = 0; index < flags.size(); ++index) {
    if (flags[index] != 0) sets[index / action_count].push_back(static_cast<std::int32_t>(index % action_count));
  }
  return sets;
}

}  // namespace dialgym::host
