// From the network's probabilities to the belief that the task acts on, and to the policy's features about them.
#pragma once

#include <span>

#include "dialogue_state.hpp"
#include "task_schema.hpp"
#include "turn_batch.hpp"

namespace dialgym::neural_tracker {

// What is known of one constraint slot beyond the supplied belief. It is stored in a buffer of floats.
struct SlotEstimate {
  // The estimated distribution, before assume_dontcare.
  history::Entry top;
  float first = 0, second = 0, none = 0, dontcare = 0;
  // The probabilities that the user's value is concrete and differs from: every candidate; the top entry, if that is
  // accepted; the offered entity's value, if the system has stated it.
  float unheard = 0, search_risk = 0, offer_risk = 0;
  float is_assumed = 0;  // The supplied belief accepts dontcare, so that an offer states this slot.

  // The entry that the supplied belief accepts, and whether it differs from the previous turn's.
  history::Entry supplied;
  float has_supplied_changed = 0;

  history::TopBeliefs get_top_beliefs() const;
};

// Overwrites the entries of `beliefs` that one turn's `distributions` estimate, and updates `estimates`.
void write_beliefs(const TaskSchema& schema, const TurnBatch& batch, std::span<const Distribution> distributions,
                   DialogueState state, std::span<float> beliefs, std::span<SlotEstimate> estimates);

// An offer states only accepted slots, and the user can correct only what is stated. So the slots that an offer has
// room for beside the concrete values are given dontcare, in descending order of offer_risk. No other slot keeps it.
void assume_dontcare(const TaskSchema& schema, std::span<float> beliefs, std::span<SlotEstimate> estimates);

void record_supplied_entries(const TaskSchema& schema, std::span<const float> beliefs,
                             std::span<SlotEstimate> estimates);

struct EstimateContext {
  bool has_entity = false;    // An entity is on offer.
  bool has_informed = false;  // The system's last act was an inform.
};

// A group for each constraint slot, and one for the dialogue.
void add_estimate_groups(const TaskSchema& schema, Layout& layout);
void write_estimate_features(std::span<const SlotEstimate> estimates, EstimateContext context,
                             std::span<float> features);

}  // namespace dialgym::neural_tracker
