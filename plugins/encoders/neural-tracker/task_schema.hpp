// The distributions of a task's observation that the tracker estimates, read from the spec.
#pragma once

#include <cstdint>
#include <vector>

#include "history/structure.hpp"

namespace dialgym::neural_tracker {

struct SlotSchema {
  Group values;  // Empty if the slot has no belief.
  bool is_constraint = false;
  bool is_entity = false;
  std::int32_t requested_entry = DG_NONE;

  bool is_concrete(std::int32_t entry) const {
    return entry >= values.first && entry < values.first + values.count && entry != values.none_entry &&
           entry != values.dontcare_entry;
  }
};

struct TaskSchema : history::TaskStructure {
  // Throws BadInput if the observation has no groups or no labels.
  TaskSchema(const TaskSpec& task, const Layout& observation);

  std::vector<SlotSchema> slots;          // For each of the spec's slots.
  std::vector<std::int32_t> entry_slots;  // For each entry, the slot whose belief it is part of, or DG_NONE.
  std::vector<Group> category_groups;     // Distributions that have no slot, such as the discourse act.
};

}  // namespace dialgym::neural_tracker
