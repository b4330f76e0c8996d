#include "labels.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace dialgym::neural_tracker {

DialogueLabels::DialogueLabels(const TaskSchema& schema, const TrainingTurns& turns, std::size_t dialogue)
    : schema_(&schema),
      turns_(&turns),
      first_turn_(turns.dialogue_offsets[dialogue]),
      turn_count_(turns.dialogue_offsets[dialogue + 1] - first_turn_) {
  for (std::size_t depth = 0; depth < turn_count_; ++depth) {
    for (const SlotSchema& slot : schema.slots) labels_.push_back({slot.values.none_entry});
    const std::size_t turn = first_turn_ + depth;
    for (const auto [entry, belief] :
         std::views::zip(turns.clean_targets.columns(turn), turns.clean_targets.values(turn))) {
      if (belief > 0.5F && schema.entry_slots[entry] != DG_NONE) get_label(depth, schema.entry_slots[entry]) = {entry};
    }
  }
  if (!schema.has_fixed_entries) return;
  for (std::int32_t slot = 0; slot < std::ssize(schema.slots); ++slot) {
    if (schema.slots[slot].is_constraint) label_unstated_constraint(slot);
    if (schema.slots[slot].is_entity) clear_superseded_entities(slot);
  }
}

float DialogueLabels::get_clean_belief(std::size_t depth, std::int32_t entry) const {
  const auto columns = turns_->clean_targets.columns(first_turn_ + depth);
  const auto found = std::ranges::lower_bound(columns, entry);
  if (found == columns.end() || *found != entry) return 0;
  return turns_->clean_targets.values(first_turn_ + depth)[found - columns.begin()];
}

std::int32_t DialogueLabels::find_confirmed_entry(std::size_t depth, std::int32_t slot) const {
  const dg_heard_item* best = nullptr;
  for (const dg_heard_item& item : get_heard(depth)) {
    const bool is_confirmed = item.rank != DG_NONE && schema_->slots[slot].is_concrete(item.entry) &&
                              history::get_act_type({&item, 1}) == "confirm";
    if (is_confirmed && (best == nullptr || item.score > best->score)) best = &item;
  }
  return best == nullptr ? std::int32_t{DG_NONE} : best->entry;
}

void DialogueLabels::label_unstated_constraint(std::int32_t slot) {
  const SlotSchema& schema = schema_->slots[slot];
  std::size_t end = 0;
  while (end < turn_count_ && get_label(end, slot).entry == schema.values.none_entry) ++end;
  Label label{end < turn_count_ ? get_label(end, slot).entry : DG_NONE};
  // The clean tracker takes a confirm for a request, which shows that the slot was heard correctly.
  for (std::size_t depth = 0; depth < end && !schema.is_concrete(label.entry); ++depth) {
    if (get_clean_belief(depth, schema.requested_entry) > 0.5F) label = {find_confirmed_entry(depth, slot), true};
  }
  if (!schema.is_concrete(label.entry)) return;
  for (std::size_t depth = 0; depth < end; ++depth) get_label(depth, slot) = label;
}

void DialogueLabels::clear_superseded_entities(std::int32_t slot) {
  const SlotSchema& schema = schema_->slots[slot];
  std::int32_t previous_entry = schema.values.none_entry;
  bool is_superseded = false;
  for (std::size_t depth = 0; depth < turn_count_; ++depth) {
    Label& label = get_label(depth, slot);
    for (const dg_heard_item& item : get_heard(depth)) {
      if (!schema.is_concrete(item.entry) || item.negated) continue;
      if (item.rank == DG_NONE && item.entry != label.entry) is_superseded = true;
      if (item.rank != DG_NONE && item.entry == label.entry) is_superseded = false;
    }
    if (std::exchange(previous_entry, label.entry) != label.entry) is_superseded = false;
    if (is_superseded) label.entry = schema.values.none_entry;
  }
}

void DialogueLabels::add_counts(std::span<EntryCounts> counts, int increment) const {
  constexpr float min_misheard_score = 0.3F;
  std::vector<std::int32_t> counted_entries;
  const auto is_first_occurrence = [&](std::int32_t slot, std::int32_t entry) {
    if (!schema_->slots[slot].is_concrete(entry) || std::ranges::contains(counted_entries, entry)) return false;
    counted_entries.push_back(entry);
    return true;
  };
  for (std::int32_t slot = 0; slot < std::ssize(schema_->slots); ++slot) {
    if (schema_->slots[slot].values.count == 0) continue;
    const std::size_t previous_count = counted_entries.size();
    for (std::size_t depth = 0; depth < turn_count_; ++depth) {
      const std::int32_t entry = get_label(depth, slot).entry;
      if (is_first_occurrence(slot, entry)) counts[entry].positive += increment;
    }
    EntryCounts& slot_counts = counts[schema_->slots[slot].values.none_entry];
    (counted_entries.size() > previous_count ? slot_counts.positive : slot_counts.negative) += increment;
  }
  for (std::size_t depth = 0; depth < turn_count_; ++depth) {
    for (const dg_heard_item& item : get_heard(depth)) {
      if (item.rank == DG_NONE || item.slot == DG_NONE || item.score < min_misheard_score) continue;
      if (is_first_occurrence(item.slot, item.entry)) counts[item.entry].negative += increment;
    }
  }
}

void DialogueLabels::mark_targets(std::size_t depth, const Distribution& distribution,
                                  std::span<Outcome> outcomes) const {
  if (distribution.kind == Distribution::Kind::values) {
    const Label label = get_label(depth, distribution.index);
    const auto labelled = std::ranges::find(outcomes, label.entry, &Outcome::entry);
    if (labelled != outcomes.end()) labelled->is_target = true;
    if (labelled == outcomes.end() || label.is_uncertain) {
      std::ranges::find(outcomes, unheard_output, &Outcome::column)->is_target = true;
    }
    return;
  }
  // An outcome with no entry has what the others lack of 1.
  float remaining_belief = 1;
  float max_belief = 0;
  Outcome* target = nullptr;
  for (Outcome& outcome : outcomes) {
    const float belief = outcome.entry == DG_NONE ? remaining_belief : get_clean_belief(depth, outcome.entry);
    remaining_belief -= belief;
    if (belief > max_belief) target = &outcome;
    max_belief = std::max(max_belief, belief);
  }
  if (target != nullptr) target->is_target = true;
}

}  // namespace dialgym::neural_tracker
