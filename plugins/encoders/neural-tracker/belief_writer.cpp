#include "belief_writer.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <string>
#include <utility>

namespace dialgym::neural_tracker {
namespace {

// The two functions below call emit(value, label) for each feature, so that values and labels are defined once.
void emit_slot_estimate(const SlotEstimate& estimate, EstimateContext context, auto emit) {
  emit(std::min(1.0F, estimate.unheard), "unheard");
  emit(std::sqrt(estimate.search_risk), "search_risk");
  emit(context.has_entity ? std::sqrt(estimate.offer_risk) : 0, "offer_risk");
  emit(estimate.is_assumed, "assumed");
}

void emit_joint_estimate(std::span<const SlotEstimate> estimates, EstimateContext context, auto emit) {
  float search_correct = 1;
  float offer_correct = context.has_entity ? 1 : 0;
  float all_heard = 1;
  for (const SlotEstimate& estimate : estimates) {
    search_correct *= 1 - estimate.search_risk;
    offer_correct *= 1 - estimate.offer_risk;
    all_heard *= 1 - estimate.unheard;
  }
  emit(search_correct, "search_correct");
  emit(offer_correct, "offer_correct");
  emit(context.has_entity ? std::sqrt(1 - offer_correct) : 0, "offer_risk");
  emit(all_heard, "all_heard");
  // The same inform would follow, and a repeated act costs the user's patience.
  const bool is_unchanged = !std::ranges::contains(estimates, 1.0F, &SlotEstimate::has_supplied_changed);
  emit(static_cast<float>(context.has_informed && is_unchanged), "search_repeats");
}

// Returns the probability of the concrete values that get no belief. It is added to "not mentioned".
float write_values(const Group& group, std::span<const Outcome> outcomes, std::span<float> beliefs) {
  constexpr float min_belief = 0.01F;  // A mask may allow an action for any belief above 0.
  std::ranges::fill(group.of(beliefs), 0.0F);
  float unheard = 0;
  for (const Outcome& outcome : outcomes) {
    const bool is_kept = outcome.entry != DG_NONE && outcome.probability >= min_belief;
    beliefs[is_kept ? outcome.entry : group.none_entry] += outcome.probability;
    if (!is_kept && outcome.column != none_output && outcome.column != dontcare_output) unheard += outcome.probability;
  }
  return unheard;
}

// With `keeps_total`, the outcomes' entries keep their sum.
void write_outcomes(std::span<const Outcome> outcomes, bool keeps_total, std::span<float> beliefs) {
  float total = keeps_total ? 0 : 1;
  for (const Outcome& outcome : outcomes) total += keeps_total ? beliefs[outcome.entry] : 0;
  for (const Outcome& outcome : outcomes) {
    if (outcome.entry != DG_NONE) beliefs[outcome.entry] = total * outcome.probability;
  }
}

}  // namespace

history::TopBeliefs SlotEstimate::get_top_beliefs() const {
  history::TopBeliefs beliefs;
  beliefs.top = top.get();
  beliefs.first = first;
  beliefs.second = second;
  beliefs.none = none;
  return beliefs;
}

void write_beliefs(const TaskSchema& schema, const TurnBatch& batch, std::span<const Distribution> distributions,
                   DialogueState state, std::span<float> beliefs, std::span<SlotEstimate> estimates) {
  for (SlotEstimate& estimate : estimates) estimate = {.supplied = estimate.supplied};
  for (const Distribution& distribution : distributions) {
    const std::span<const Outcome> outcomes = batch.get_outcomes(distribution);
    if (distribution.kind != Distribution::Kind::values) {
      const bool keeps_total = distribution.kind == Distribution::Kind::categories &&
                               schema.category_groups[distribution.index].kind == DG_GROUP_CATEGORIES;
      write_outcomes(outcomes, keeps_total, beliefs);
      continue;
    }
    const Group& group = schema.slots[distribution.index].values;
    const float unheard = write_values(group, outcomes, beliefs);
    if (const std::int32_t index = schema.get_constraint_index(group.slot); index != DG_NONE) {
      estimates[index].unheard = unheard;
    }
  }
  for (const auto [group, estimate] : std::views::zip(schema.constraints, estimates)) {
    const history::TopBeliefs top(group, beliefs);
    estimate.top = history::Entry(top.top);
    estimate.first = top.first;
    estimate.second = top.second;
    estimate.none = top.none;
    estimate.dontcare = group.dontcare_entry == DG_NONE ? 0 : beliefs[group.dontcare_entry];
    const auto get_risk = [&](std::int32_t entry) {
      const float concrete = 1 - top.none - estimate.dontcare + estimate.unheard;
      return std::clamp(concrete - (schema.slots[group.slot].is_concrete(entry) ? beliefs[entry] : 0), 0.0F, 1.0F);
    };
    estimate.search_risk = get_risk(top.accepted());
    estimate.offer_risk = get_risk(state.slots[group.slot].offered.get());
  }
}

void assume_dontcare(const TaskSchema& schema, std::span<float> beliefs, std::span<SlotEstimate> estimates) {
  // Above the threshold at which a slot of two values is accepted, and below the belief in most concrete values.
  constexpr float assumed_belief = 0.55F;
  if (schema.max_offer_slots <= 0) return;
  std::ptrdiff_t free_count = schema.max_offer_slots;
  std::vector<std::size_t> open_slots;
  for (const auto [index, group] : std::views::enumerate(schema.constraints)) {
    if (schema.slots[group.slot].is_concrete(estimates[index].get_top_beliefs().accepted())) {
      --free_count;
    } else if (group.dontcare_entry != DG_NONE && group.none_entry != DG_NONE) {
      open_slots.push_back(index);
    }
  }
  std::ranges::stable_sort(open_slots, std::greater{}, [&](std::size_t index) { return estimates[index].offer_risk; });
  for (const std::size_t index : open_slots) {
    const Group& group = schema.constraints[index];
    beliefs[group.none_entry] += std::exchange(beliefs[group.dontcare_entry], 0);
    if (free_count-- <= 0) continue;
    for (float& belief : group.of(beliefs)) belief *= 1 - assumed_belief;
    beliefs[group.dontcare_entry] = assumed_belief;
    estimates[index].is_assumed = 1;
  }
}

void record_supplied_entries(const TaskSchema& schema, std::span<const float> beliefs,
                             std::span<SlotEstimate> estimates) {
  for (const auto [group, estimate] : std::views::zip(schema.constraints, estimates)) {
    const std::int32_t entry = history::TopBeliefs(group, beliefs).accepted();
    estimate.has_supplied_changed = static_cast<float>(entry != estimate.supplied.get());
    estimate.supplied = history::Entry(entry);
  }
}

void add_estimate_groups(const TaskSchema& schema, Layout& layout) {
  std::vector<std::string> labels;
  for (const Group& group : schema.constraints) {
    emit_slot_estimate({}, {}, [&](float, const char* label) { labels.push_back(group.name + ".estimate." + label); });
    layout.add(group.name + ".estimate", DG_GROUP_PROBABILITIES, std::exchange(labels, {})).slot = group.slot;
  }
  emit_joint_estimate({}, {}, [&](float, const char* label) { labels.push_back(std::string("estimate.") + label); });
  layout.add("estimate", DG_GROUP_PROBABILITIES, labels);
}

void write_estimate_features(std::span<const SlotEstimate> estimates, EstimateContext context,
                             std::span<float> features) {
  float* output = features.data();
  const auto emit = [&](float value, const char*) { *output++ = value; };
  for (const SlotEstimate& estimate : estimates) emit_slot_estimate(estimate, context, emit);
  emit_joint_estimate(estimates, context, emit);
}

}  // namespace dialgym::neural_tracker
