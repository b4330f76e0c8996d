// The groups and actions of a task by their role, read from the spec.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <dialgym/spec.hpp>

namespace dialgym::history {

// The two highest beliefs of a slot's distribution.
struct TopBeliefs {
  std::int32_t top = DG_NONE;  // The entry of the most probable value; DG_NONE if no value has any belief.
  float first = 0;
  float second = 0;
  float none = 1;

  TopBeliefs() = default;
  TopBeliefs(const Group& group, std::span<const float> observation);

  // The top entry, if its belief exceeds that of "not mentioned".
  std::int32_t accepted() const { return first > none ? top : DG_NONE; }
};

struct TaskStructure {
  // Throws BadInput if the observation has no groups or no labels.
  TaskStructure(const TaskSpec& task, const Layout& observation);

  // The index in `constraints` of one of the spec's slots, or DG_NONE.
  std::int32_t get_constraint_index(std::int32_t slot) const {
    return slot == DG_NONE ? DG_NONE : constraint_indices[slot];
  }

  std::vector<Action> actions;
  std::vector<std::string> labels;
  std::int32_t max_turns;
  // From abi/belief_roles.h, as are `name` and `requested`.
  std::int32_t max_offer_slots = 0;
  bool has_fixed_entries = false;

  std::vector<Group> constraints;                // The belief of each slot that the system can ask for.
  std::vector<std::int32_t> constraint_indices;  // For each of the spec's slots.
  Group name;                                    // The belief in which entity the user means. It may be empty.
  Group requested;                               // An entry for each of the spec's slots, or none.
  // Everything else. Entries are in the order of their labels, so that all domains of one family agree.
  std::vector<std::vector<std::int32_t>> categories;
  std::vector<std::int32_t> other_entries;

  std::vector<std::string> slot_kinds;  // Of the actions about a constraint slot.
  std::vector<std::string> kinds;       // Of all actions.
  std::vector<std::size_t> kind_of_action;
};

}  // namespace dialgym::history
