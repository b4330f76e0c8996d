#include "structure.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <string_view>
#include <utility>

#include <dialgym/abi/belief_roles.h>
#include <dialgym/beliefs.hpp>
#include <dialgym/error.hpp>

namespace dialgym::history {
namespace {

std::size_t intern_name(std::vector<std::string>& names, const std::string& name) {
  if (!std::ranges::contains(names, name)) names.push_back(name);
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

TopBeliefs::TopBeliefs(const Group& group, std::span<const float> observation)
    : none(group.none_entry == DG_NONE ? 0 : observation[group.none_entry]) {
  std::array<float, 2> highest{};
  top_beliefs(group, observation, highest);
  first = highest[0];
  second = highest[1];
  if (first == 0) return;
  top = group.first;
  while (observation[top] != first || top == group.none_entry) ++top;
}

TaskStructure::TaskStructure(const TaskSpec& task, const Layout& observation)
    : actions(task.actions),
      labels(observation.labels),
      max_turns(task.max_turns),
      constraint_indices(task.slots.size(), DG_NONE) {
  if (observation.groups.empty() || labels.empty()) {
    throw BadInput(
        "the observation of the task {} has no groups or no labels, and this encoder needs both; use --encoder "
        "identity",
        task.id);
  }
  const dg_belief_roles* roles = nullptr;
  for (const dg_extension& extension : task.extensions) {
    if (std::string_view(extension.id) != DG_EXTENSION_BELIEF_ROLES || extension.functions == nullptr) continue;
    roles = static_cast<const dg_belief_roles*>(extension.functions);
    max_offer_slots = roles->max_offer_slots;
    has_fixed_entries = roles->has_fixed_entries;
  }
  for (const Group& group : observation.groups) {
    const bool is_belief = group.kind == DG_GROUP_VALUES && group.slot != DG_NONE;
    if (is_belief && task.slots[group.slot].is_constraint && constraint_indices[group.slot] == DG_NONE) {
      constraint_indices[group.slot] = static_cast<std::int32_t>(constraints.size());
      constraints.push_back(group);
    } else if (is_belief && roles != nullptr && group.name == roles->entity_group) {
      name = group;
    } else if (roles != nullptr && group.name == roles->requested_group &&
               std::cmp_equal(group.count, task.slots.size())) {
      requested = group;
    } else if (!is_belief) {
      auto entries = std::views::iota(group.first, group.first + group.count) | std::ranges::to<std::vector>();
      std::ranges::stable_sort(entries, {}, [&](std::int32_t entry) -> const std::string& { return labels[entry]; });
      other_entries.append_range(entries);
      std::erase(entries, group.none_entry);
      if (group.kind == DG_GROUP_CATEGORIES && !entries.empty()) categories.push_back(entries);
    }
  }
  for (const Action& action : actions) {
    kind_of_action.push_back(intern_name(kinds, action.kind));
    if (get_constraint_index(action.slot) != DG_NONE) intern_name(slot_kinds, action.kind);
  }
}

}  // namespace dialgym::history
