#include "task_schema.hpp"

#include <algorithm>
#include <span>

namespace dialgym::neural_tracker {

TaskSchema::TaskSchema(const TaskSpec& task, const Layout& observation)
    : TaskStructure(task, observation), slots(task.slots.size()), entry_slots(observation.width, DG_NONE) {
  for (const Group& group : observation.groups) {
    if (group.slot == DG_NONE) {
      if (group.kind == DG_GROUP_CATEGORIES || group.kind == DG_GROUP_SUBSET) category_groups.push_back(group);
    } else if (group.kind == DG_GROUP_VALUES && group.none_entry != DG_NONE && slots[group.slot].values.count == 0) {
      slots[group.slot] = {group, task.slots[group.slot].is_constraint, group.slot == name.slot};
      std::ranges::fill(group.of(std::span(entry_slots)), group.slot);
    }
  }
  for (std::int32_t slot = 0; slot < requested.count; ++slot) slots[slot].requested_entry = requested.first + slot;
}

}  // namespace dialgym::neural_tracker
