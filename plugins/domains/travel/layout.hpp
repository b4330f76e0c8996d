// The observation and the spec. A slot's entries are its values by rank, so their number does not depend on the data.
#pragma once

#include <span>

#include <dialgym/spec.hpp>

#include "travel/tracker.hpp"

namespace dialgym::travel {

// The members of the spec that all tasks share.
TaskSpec make_common_spec();
std::string get_action_name(SummaryAction summary_action);

// `ranking` defines each slot's first and second value. It is `tracker`, except for a clean target.
void write_observation(const Tracker& tracker, const Tracker& ranking, int exchanges, std::span<float> observation);
// Returns `tracker` with the slot beliefs, the feedback and the heard act types of `observation`, which it normalises.
Tracker read_supplied_belief(std::span<float> observation, const Tracker& tracker);
// The observation entry of the item's value under the current ranking, or DG_NONE.
std::int32_t find_entry(Item item, const Tracker& tracker);

}  // namespace dialgym::travel
