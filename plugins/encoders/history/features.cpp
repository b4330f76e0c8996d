#include "features.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace dialgym::history {
namespace {

// Maps [0, inf) to [0, 1), and 1 to 0.5.
float squash_count(float count) { return count / (1 + count); }

// The functions below call emit(value, label...) for each feature, so that values and labels are defined once.
void emit_slot_features(const TurnContext& context, std::size_t slot_index, auto emit) {
  const TaskStructure& structure = context.structure;
  const Group& group = structure.constraints[slot_index];
  const SlotMemory& slot = context.memory.slots[slot_index];
  const TopBeliefs& belief = context.beliefs[slot_index];
  const std::int32_t accepted = belief.accepted();
  const bool concrete = accepted != DG_NONE && accepted != group.dontcare_entry;

  emit(belief.first, "first");
  emit(belief.second, "second");
  emit(belief.none, "none");
  emit(accepted != DG_NONE, "accepted");
  emit(concrete, "concrete");
  emit(concrete ? std::sqrt(std::max(0.0F, 1 - belief.first)) : 0, "doubt");
  emit(structure.requested.count > 0 ? context.observation[structure.requested.first + group.slot] : 0, "requested");
  emit(std::log(static_cast<float>(group.count)) / 4, "size");

  const ValueRecord top = slot.find_record(belief.top);
  ValueRecord runner_up;
  for (const ValueRecord& value : slot.values) {
    if (value.entry.get() != accepted && value.entry.get() != group.dontcare_entry &&
        value.posterior > runner_up.posterior) {
      runner_up = value;
    }
  }
  emit(top.posterior, "weight");
  emit(concrete ? 1 - top.posterior : 0, "weight_doubt");
  emit(squash_count(top.stated), "stated");
  emit(top.stated_now, "stated_now");
  emit(squash_count(2 * top.denied), "denied");
  emit(squash_count(2 * top.unchallenged), "let_stand");
  emit(runner_up.posterior, "rival_weight");
  emit(runner_up.stated_now, "rival_stated_now");
  emit(squash_count(2 * runner_up.queried), "rival_queried");
  emit(slot.mentioned_now, "mentioned_now");
  emit(slot.top_changed, "top_changed");
  emit(squash_count(2 * slot.questions), "questions");
  emit(squash_count(2 * slot.unanswered), "sidestepped");

  const bool has_entity = context.memory.dialogue->entity.get() != DG_NONE;
  const std::int32_t offered = slot.offered.get();
  emit(offered != DG_NONE, "offered");
  emit(concrete && offered != DG_NONE && offered != accepted, "offer_differs");
  emit(concrete && has_entity && offered == DG_NONE, "offer_silent");
  const Action* previous = context.previous_action < 0 ? nullptr : &structure.actions[context.previous_action];
  for (const std::string& kind : structure.slot_kinds) {
    emit(previous != nullptr && previous->slot == group.slot && previous->kind == kind, "after_", kind);
  }
}

void emit_belief_features(const TurnContext& context, auto emit) {
  const TaskStructure& structure = context.structure;
  for (const std::int32_t entry : structure.other_entries) emit(context.observation[entry], structure.labels[entry]);
  for (const auto& entries : structure.categories) {
    const std::int32_t top =
        std::ranges::max(entries, {}, [&](std::int32_t entry) { return context.observation[entry]; });
    for (const std::int32_t entry : entries) emit(entry == top, "top ", structure.labels[entry]);
  }

  float accepted = 0;
  float concrete = 0;
  float joint_posterior = 1;
  float differs = 0;
  float is_unmentioned = 0;
  for (const auto [group, belief, slot] :
       std::views::zip(structure.constraints, context.beliefs, context.memory.slots)) {
    if (belief.accepted() == DG_NONE) continue;
    accepted += 1;
    if (belief.top == group.dontcare_entry) continue;
    concrete += 1;
    joint_posterior *= slot.find_record(belief.top).posterior;
    if (slot.offered.get() != belief.top) (slot.offered.get() == DG_NONE ? is_unmentioned : differs) = 1;
  }
  for (const char* threshold : {"1", "2", "3", "4"})
    emit(accepted >= static_cast<float>(*threshold - '0'), "accepted>=", threshold);
  for (const char* threshold : {"1", "2", "3", "4"})
    emit(concrete >= static_cast<float>(*threshold - '0'), "concrete>=", threshold);
  emit(joint_posterior, "all_right");
  const bool has_entity = context.memory.dialogue->entity.get() != DG_NONE;
  emit(differs, "offer_differs");
  emit(has_entity ? is_unmentioned : 0, "offer_silent");

  float request_count = 0;
  float max_weak_request = 0;
  for (const float belief : structure.requested.of(context.observation)) {
    if (belief > 0.5F)
      request_count += 1;
    else
      max_weak_request = std::max(max_weak_request, belief);
  }
  emit(request_count > 0, "requested");
  emit(2 * max_weak_request, "faintly_requested");
  const TopBeliefs name(structure.name, context.observation);
  const bool is_offered = name.top == context.memory.dialogue->last_entity.get();
  emit(name.accepted() != DG_NONE && is_offered, "name_is_offered");
  emit(name.accepted() != DG_NONE && !is_offered, "name_is_another");
}

void emit_dialogue_features(const TurnContext& context, auto emit) {
  const DialogueMemory& dialogue = *context.memory.dialogue;
  const float elapsed = dialogue.turn / static_cast<float>(std::max(1, context.structure.max_turns));
  emit(elapsed, "elapsed");
  emit(std::max(0.0F, (4 * elapsed) - 3), "late");
  emit(context.previous_action == DG_NONE, "first_turn");
  for (const auto [index, kind] : std::views::enumerate(context.structure.kinds)) {
    emit(context.previous_action >= 0 &&
             std::cmp_equal(context.structure.kind_of_action[context.previous_action], index),
         "after_", kind);
  }
  for (const auto [score, type] : std::views::zip(dialogue.heard, user_act_types)) emit(score, "heard_", type);
  emit(dialogue.top_score, "top_score");
  emit(dialogue.constraints_now, "heard_constraint");
  emit(dialogue.entity_named_now, "heard_offered_name");
  emit(dialogue.other_named_now, "heard_other_name");
  emit(dialogue.system_repeated, "system_repeated");
  emit(dialogue.system_repeats / 3, "system_repeats");
  emit(dialogue.user_repeated, "user_repeated");
  emit(squash_count(dialogue.user_repeats / 2), "user_repeats");

  const bool has_entity = dialogue.entity.get() != DG_NONE;
  emit(dialogue.said_no_match, "said_no_match");
  emit(dialogue.said_exhausted, "said_exhausted");
  emit(dialogue.said_new_entity, "said_new_entity");
  emit(has_entity, "has_entity");
  emit(dialogue.entities > 0, "had_entity");
  emit(dialogue.entities > 1, "had_entities");
  emit(squash_count(dialogue.no_matches), "no_matches");
  emit(has_entity ? squash_count(dialogue.turns_on_entity / 2) : 0, "turns_on_entity");
  emit(squash_count(dialogue.answers), "answers");
  emit(squash_count(2 * dialogue.objected), "objected");
  emit(squash_count(2 * dialogue.accepted), "entity_accepted");
  emit(dialogue.requested_alternative, "wants_another");
}

}  // namespace

Layout create_feature_layout(const TaskStructure& structure) {
  std::vector<float> memory(Memory::get_width(structure));
  const std::vector<float> observation(structure.labels.size());
  const std::vector<TopBeliefs> beliefs(structure.constraints.size());
  const TurnContext empty_context{structure, Memory(structure, memory), observation, beliefs, DG_NONE};

  Layout layout;
  std::vector<std::string> labels;
  std::string prefix;
  const auto label = [&](auto, const auto&... parts) {
    std::string& text = labels.emplace_back(prefix);
    (text.append(parts), ...);
  };
  for (const auto [slot_index, group] : std::views::enumerate(structure.constraints)) {
    prefix = group.name + '.';
    emit_slot_features(empty_context, slot_index, label);
    layout.add(group.name, DG_GROUP_REALS, std::exchange(labels, {})).slot = group.slot;
  }
  prefix.clear();
  emit_belief_features(empty_context, label);
  emit_dialogue_features(empty_context, label);
  layout.add("dialogue", DG_GROUP_REALS, labels);
  return layout;
}

void write_features(const TurnContext& context, std::span<float> features) {
  float* output = features.data();
  const auto emit = [&](auto value, const auto&...) { *output++ = static_cast<float>(value); };
  for (std::size_t slot_index = 0; slot_index < context.beliefs.size(); ++slot_index)
    emit_slot_features(context, slot_index, emit);
  emit_belief_features(context, emit);
  emit_dialogue_features(context, emit);
}

}  // namespace dialgym::history
