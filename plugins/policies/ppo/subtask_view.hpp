// An observation relative to the subtask under discussion, for a task with the extension of abi/entry_roles.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <dialgym/spec.hpp>

namespace dialgym::ppo {

// The active subtask is that of the user's last turn or, if nothing of it was heard, that of the system's. A role is
// what an entry says about its slot or subtask, such as "requested". The view has, in order:
// - a flag for each subtask, set for the active one;
// - a flag for each subtask, set for every other one that has a slot with a state;
// - for each role, the sum and the maximum of the active subtask's entries;
// - the cells: each slot's or subtask's entry of each role, which is 0 outside the active subtask.
class SubtaskView {
 public:
  struct Cell {
    std::int32_t slot;  // Or DG_NONE.
    std::size_t role;
  };

  // Empty if the task declares no roles, or if `features` is not the observation.
  // Throws BadInput if a role's slot or subtask is out of range.
  static std::optional<SubtaskView> create(const TaskSpec& task, const Layout& features);

  std::size_t width() const { return get_first_cell() + cells_.size(); }
  void write(std::span<const float> features, std::span<float> view) const;

  std::size_t get_role_count() const { return role_count_; }
  std::size_t get_first_cell() const { return 2 * (subtasks_.size() + role_count_); }
  std::span<const Cell> get_cells() const { return cells_; }

 private:
  struct Entry {
    std::size_t index, cell;
  };
  struct ValueGroup {
    Group group;
    std::size_t first_cell;
  };
  struct Subtask {
    std::vector<Entry> entries;
    std::vector<ValueGroup> value_groups;
    std::vector<std::size_t> user_entries, system_entries, slot_state_entries;
  };

  std::size_t find_active_subtask(std::span<const float> features) const;
  void add_to_cell(std::size_t cell, float value, std::span<float> view) const;

  std::vector<Subtask> subtasks_;
  std::vector<Cell> cells_;
  std::size_t role_count_ = 0;
};

}  // namespace dialgym::ppo
