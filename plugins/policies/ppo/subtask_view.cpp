#include "subtask_view.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <tuple>
#include <utility>

#include <dialgym/abi/entry_roles.h>
#include <dialgym/error.hpp>

namespace dialgym::ppo {
namespace {

constexpr std::size_t value_role_count = 4;

// Whether the slot has a value; if so, the doubt about it; if not, its best candidate; and dontcare. The square roots
// spread the small probabilities, on which a decision to confirm depends.
std::array<float, value_role_count> summarize_values(const Group& group, std::span<const float> features) {
  const auto get_entry = [&](std::int32_t entry) {
    return entry == DG_NONE ? 0 : features[static_cast<std::size_t>(entry)];
  };
  const float none = get_entry(group.none_entry);
  if (none >= 1) return {};
  float best = 0;
  for (std::int32_t entry = group.first; entry < group.first + group.count; ++entry) {
    if (entry != group.none_entry) best = std::max(best, get_entry(entry));
  }
  const float dontcare = get_entry(group.dontcare_entry);
  if (best > none) return {1, std::sqrt(std::max(1 - best, 0.0F)), 0, dontcare};
  return {0, 0, std::sqrt(best), dontcare};
}

float sum_entries(std::span<const std::size_t> entries, std::span<const float> features) {
  float sum = 0;
  for (const std::size_t entry : entries) sum += features[entry];
  return sum;
}

const dg_entry_roles* find_entry_roles(const TaskSpec& task) {
  const auto found = std::ranges::find(task.extensions, std::string_view(DG_EXTENSION_ENTRY_ROLES), &dg_extension::id);
  return found == task.extensions.end() ? nullptr : static_cast<const dg_entry_roles*>(found->functions);
}

}  // namespace

std::optional<SubtaskView> SubtaskView::create(const TaskSpec& task, const Layout& features) {
  const dg_entry_roles* roles = find_entry_roles(task);
  if (roles == nullptr || roles->entries == nullptr || task.subtasks.empty() || task.observation.labels.empty() ||
      features.labels != task.observation.labels) {
    return std::nullopt;
  }
  SubtaskView view;
  view.subtasks_.resize(task.subtasks.size());
  std::map<std::tuple<dg_entry_source, std::int32_t, bool>, std::size_t> role_indexes;
  std::map<std::tuple<std::int32_t, std::int32_t, std::size_t>, std::size_t> cell_indexes;
  for (std::size_t index = 0; index < task.observation.width; ++index) {
    const auto [source, kind, slot, subtask_index] = roles->entries[index];
    if (subtask_index == DG_NONE) continue;
    if (subtask_index < 0 || subtask_index >= std::ssize(task.subtasks) || slot < DG_NONE ||
        slot >= std::ssize(task.slots)) {
      throw BadInput("{} gives entry {} the subtask {} and the slot {}; expected indexes into its spec, or DG_NONE",
                     task.id, index, subtask_index, slot);
    }
    const std::size_t role =
        role_indexes.try_emplace({source, kind, slot == DG_NONE}, value_role_count + role_indexes.size()).first->second;
    const auto [cell, is_new] = cell_indexes.try_emplace({subtask_index, slot, role}, view.cells_.size());
    if (is_new) view.cells_.push_back({slot, role});
    Subtask& subtask = view.subtasks_[static_cast<std::size_t>(subtask_index)];
    subtask.entries.push_back({index, cell->second});
    if (source == DG_ENTRY_USER_TURN) subtask.user_entries.push_back(index);
    if (source == DG_ENTRY_SYSTEM_TURN) subtask.system_entries.push_back(index);
    if (source == DG_ENTRY_STATE && slot != DG_NONE) subtask.slot_state_entries.push_back(index);
  }
  view.role_count_ = value_role_count + role_indexes.size();
  for (const Group& group : task.observation.groups) {
    if (group.kind != DG_GROUP_VALUES || group.slot == DG_NONE) continue;
    const std::int32_t subtask_index = task.slots[static_cast<std::size_t>(group.slot)].subtask;
    if (subtask_index == DG_NONE) continue;
    view.subtasks_[static_cast<std::size_t>(subtask_index)].value_groups.emplace_back(group, view.cells_.size());
    for (std::size_t role = 0; role < value_role_count; ++role) view.cells_.push_back({group.slot, role});
  }
  return view;
}

std::size_t SubtaskView::find_active_subtask(std::span<const float> features) const {
  const auto get_masses = [&](const Subtask& subtask) {
    return std::pair(sum_entries(subtask.user_entries, features), sum_entries(subtask.system_entries, features));
  };
  return std::get<1>(std::ranges::max(
      std::views::iota(0UZ, subtasks_.size()) |
      std::views::transform([&](std::size_t index) { return std::pair(get_masses(subtasks_[index]), index); })));
}

void SubtaskView::add_to_cell(std::size_t cell, float value, std::span<float> view) const {
  constexpr float sum_scale = 0.5F;  // Keeps a sum near the range of the other inputs.
  const std::size_t sum_index = 2 * (subtasks_.size() + cells_[cell].role);
  view[sum_index] += sum_scale * value;
  view[sum_index + 1] = std::max(view[sum_index + 1], value);
  view[get_first_cell() + cell] += value;
}

void SubtaskView::write(std::span<const float> features, std::span<float> view) const {
  std::ranges::fill(view, 0.0F);
  const std::size_t active = find_active_subtask(features);
  view[active] = 1;
  for (std::size_t index = 0; index < subtasks_.size(); ++index) {
    if (index != active && sum_entries(subtasks_[index].slot_state_entries, features) > 0)
      view[subtasks_.size() + index] = 1;
  }
  for (const auto [index, cell] : subtasks_[active].entries) {
    if (features[index] > 0) add_to_cell(cell, std::sqrt(features[index]), view);
  }
  for (const auto& [group, first_cell] : subtasks_[active].value_groups) {
    for (std::size_t cell = first_cell; const float value : summarize_values(group, features))
      add_to_cell(cell++, value, view);
  }
}

}  // namespace dialgym::ppo
