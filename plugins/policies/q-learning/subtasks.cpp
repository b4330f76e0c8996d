#include "subtasks.hpp"

#include <algorithm>

namespace dialgym::q_learning {

Subtasks::Subtasks(const TaskSpec& task, const Layout& features) {
  const bool is_derived = task.subtasks.empty();
  const std::size_t default_subtask = is_derived ? 1 : task.subtasks.size();
  const auto get_subtask_or_default = [&](std::int32_t subtask) {
    return subtask == DG_NONE ? default_subtask : static_cast<std::size_t>(subtask);
  };
  const auto find_constraint_slot = [&](std::int32_t index) -> const Slot* {
    const Slot* slot = index == DG_NONE ? nullptr : &task.slots.at(static_cast<std::size_t>(index));
    return slot != nullptr && slot->is_constraint ? slot : nullptr;
  };
  for (const Action& action : task.actions) {
    action_subtasks_.push_back(
        is_derived && find_constraint_slot(action.slot) != nullptr ? 0 : get_subtask_or_default(action.subtask));
  }
  progress_features_.resize(default_subtask + 1);
  for (const Group& group : features.groups) {
    for (std::size_t subtask = 0; subtask < task.subtasks.size(); ++subtask) {
      if (group.name == task.subtasks[subtask] + ".done") progress_features_[subtask].done_entry = group.first;
    }
    if (const Slot* slot = find_constraint_slot(group.slot); slot != nullptr && group.none_entry != DG_NONE) {
      progress_features_.at(is_derived ? 0 : get_subtask_or_default(slot->subtask))
          .none_entries.push_back(static_cast<std::size_t>(group.none_entry));
    }
  }
}

float Subtasks::get_progress(std::size_t subtask, std::span<const float> features) const {
  const auto& [done_entry, none_entries] = progress_features_[subtask];
  if (done_entry != DG_NONE) return features[static_cast<std::size_t>(done_entry)];
  float known = 0;
  for (const std::size_t entry : none_entries) known += 1 - features[entry];
  return known / static_cast<float>(std::max(1UZ, none_entries.size()));
}

}  // namespace dialgym::q_learning
