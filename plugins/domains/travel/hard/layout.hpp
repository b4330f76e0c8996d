// The observation and the spec of the hard settings. Each value of a slot has its own entry.
#pragma once

#include <span>

#include <dialgym/spec.hpp>

#include "travel/hard/tracker.hpp"

namespace dialgym::travel::hard {

// Sets the members that do not depend on the task's id or options.
TaskSpec make_spec(const Vocabulary& user_vocabulary);

// In these, `layout` is that spec's observation.
void write_observation(const Tracker& tracker, const Layout& layout, int exchanges, std::span<float> observation);
// Normalises the entries that a tracker estimates, and writes the others for them. Returns `tracker` with that belief.
Tracker apply_supplied_belief(const Tracker& tracker, const Layout& layout, int exchanges,
                              std::span<float> observation);
// The observation entry of the item's value, or DG_NONE.
std::int32_t find_entry(Item item, const Layout& layout);

}  // namespace dialgym::travel::hard
