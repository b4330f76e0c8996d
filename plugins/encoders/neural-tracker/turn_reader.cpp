#include "turn_reader.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace dialgym::neural_tracker {
namespace {

using history::Act;
using history::Entry;
using history::get_act_type;

constexpr int no_candidate = -1;

// Maps [0, inf) to [0, 1), and 1 to 0.5.
float squash(float total) { return total / (1 + total); }

// The offset bounds what the network must add to overrule a belief of 0 or 1.
float get_prior_logit(float belief) { return std::log(std::max(0.0F, belief) + 0.05F); }

void add_distribution(Distribution::Kind kind, std::size_t index, TurnBatch& batch) {
  const std::uint32_t first = batch.distributions.empty() ? 0 : batch.distributions.back().end_outcome;
  batch.distributions.push_back({kind, static_cast<std::uint32_t>(batch.turn_features.size() - 1),
                                 static_cast<std::uint32_t>(index), first,
                                 static_cast<std::uint32_t>(batch.outcomes.size())});
}

}  // namespace

TurnReader::TurnReader(const TaskSchema& schema, const LabelTable& table)
    : schema_(&schema), table_(&table), evidence_(schema.slots.size()) {}

void TurnReader::append_turn(const TurnInput& input, DialogueState state, TurnBatch& batch) {
  input_ = input;
  header_ = state.header;
  states_ = state.slots;
  system_ = history::get_system_act(input.heard);
  turn_ = {.recency = 1 / (1 + header_->turn_count)};
  std::ranges::fill(evidence_, SlotEvidence{});
  header_->turn_count += 1;
  read_system_act();

  // Scores that sum to more than 1 are normalised. What they lack of 1 is the probability of an unknown act.
  float total_score = 0;
  for (const Act act : history::get_hypotheses(input.heard)) total_score += act.front().score;
  Act best_act;
  for (const Act act : history::get_hypotheses(input.heard)) {
    const float score = act.front().score / std::max(1.0F, total_score);
    if (score <= 0 || !std::ranges::contains(history::user_act_types, get_act_type(act))) continue;
    read_hypothesis(act, score);
    if (score > turn_.max_score) best_act = act;
    turn_.max_score = std::max(turn_.max_score, score);
  }
  turn_.other_type_score = std::max(0.0F, 1 - std::reduce(turn_.type_scores.begin(), turn_.type_scores.end()));
  const float hash = history::hash_act(best_act);
  turn_.user_repeats = hash == std::exchange(header_->user_hash, hash) ? turn_.max_score : 0;
  batch.turn_features.push_back(turn_);

  for (std::int32_t slot = 0; slot < std::ssize(states_); ++slot) {
    if (!schema_->slots[slot].is_constraint && !evidence_[slot].is_mentioned && states_[slot].has_node == 0) continue;
    update_beliefs(slot);
    append_slot(slot, batch);
  }
  append_categories(batch);
}

int TurnReader::find_candidate(std::int32_t slot, std::int32_t entry) const {
  if (!schema_->slots[slot].is_concrete(entry)) return no_candidate;
  const auto& candidates = states_[slot].candidates;
  const auto* found = std::ranges::find(candidates, entry, [](const Candidate& other) { return other.entry.get(); });
  return found == candidates.end() ? no_candidate : static_cast<int>(found - candidates.begin());
}

// A new value evicts the candidate with the least evidence, if that is below `score` and not from this turn.
int TurnReader::find_or_insert_candidate(std::int32_t slot, std::int32_t entry, float score) {
  int index = find_candidate(slot, entry);
  if (index != no_candidate || !schema_->slots[slot].is_concrete(entry)) return index;
  SlotEvidence& evidence = evidence_[slot];
  float min_evidence = score;
  for (const auto [other, candidate] : std::views::enumerate(states_[slot].candidates)) {
    const ValueFeatures& features = evidence.values[other];
    const float total = candidate.entry.get() == DG_NONE ? -1 : candidate.belief + (squash(candidate.total_score) / 4);
    if (total >= min_evidence || evidence.is_new[other] || features.score_root + features.is_named_by_system > 0) {
      continue;
    }
    min_evidence = total;
    index = static_cast<int>(other);
  }
  if (index == no_candidate) return index;

  evidence.is_new[index] = true;
  evidence.values[index] = {};
  Candidate& candidate = states_[slot].candidates[index] = {Entry(entry)};
  if (input_.counts.empty()) return index;
  const auto positive = static_cast<float>(input_.counts[entry].positive);
  const auto negative = static_cast<float>(input_.counts[entry].negative);
  const EntryCounts slot_counts = input_.counts[schema_->slots[slot].values.none_entry];
  candidate.log_odds = std::log((positive + 1) / (negative + 1)) / 3;
  candidate.count = squash((positive + negative) / 8);
  candidate.frequency = std::sqrt(positive / (static_cast<float>(slot_counts.positive) + positive + 10));
  return index;
}

bool TurnReader::is_known_value(const dg_heard_item& item) const {
  const int index = item.slot == DG_NONE ? no_candidate : find_candidate(item.slot, item.entry);
  return index != no_candidate && states_[item.slot].candidates[index].total_score > 0.5F;
}

void TurnReader::read_system_act() {
  const std::string_view type = get_act_type(system_);
  turn_.system_requests = static_cast<float>(type == "request");
  turn_.system_confirms = static_cast<float>(type == "confirm");
  turn_.system_selects = static_cast<float>(type == "select");
  turn_.system_asks_for_more = static_cast<float>(type == "reqmore");
  const bool is_query = type == "confirm" || type == "select";
  asked_slot_ = is_query || type == "request" ? system_.front().slot : std::int32_t{DG_NONE};
  const float hash = history::hash_act(system_);
  turn_.system_repeats = static_cast<float>(hash == std::exchange(header_->system_hash, hash));
  read_entity_mention();

  for (const dg_heard_item& item : system_) {
    if (item.slot == DG_NONE) continue;
    const SlotSchema& slot = schema_->slots[item.slot];
    SlotEvidence& evidence = evidence_[item.slot];
    if (asked_slot_ != DG_NONE) {
      (is_query ? evidence.features.is_queried_by_system : evidence.features.is_requested_by_system) = 1;
    } else {
      turn_.system_informs = evidence.features.is_stated_by_system = 1;
    }
    if (turn_.offers > 0 && !slot.is_entity) {
      states_[item.slot].offered = Entry(slot.is_concrete(item.entry) ? item.entry : DG_NONE);
      states_[item.slot].requested_belief = 0;
      if (!slot.is_constraint) turn_.gives_details = 1;
    }
    if (!item.negated && type != "select") evidence.stated = Entry(item.entry);
    const int index =
        is_query ? find_or_insert_candidate(item.slot, item.entry, 1) : find_candidate(item.slot, item.entry);
    if (index != no_candidate && !item.negated) evidence.values[index].is_named_by_system = 1;
  }
}

void TurnReader::read_entity_mention() {
  const auto named = std::ranges::find(system_, schema_->name.slot, &dg_heard_item::slot);
  if (schema_->name.slot != DG_NONE && named != system_.end()) {
    const std::int32_t entity = named->negated ? std::int32_t{DG_NONE} : named->entry;
    if (entity != DG_NONE) {
      turn_.offers = 1;
      turn_.offers_new_entity = static_cast<float>(entity != header_->entity.get());
    } else {
      (std::ranges::any_of(system_, &dg_heard_item::negated) ? turn_.lists_entities : turn_.has_no_match) = 1;
    }
    if (entity != header_->entity.get()) {
      for (SlotState& state : states_) state.offered = {};
    }
    header_->entity = Entry(entity);
  }
  turn_.has_entity = static_cast<float>(header_->entity.get() != DG_NONE);
}

TurnReader::ActSummary TurnReader::summarise_hypothesis(Act act) const {
  const std::string_view type = get_act_type(act);
  ActSummary summary;
  for (const dg_heard_item& item : act) {
    if (item.slot == DG_NONE) {
      summary.has_slotless_value |= item.has_value;
      summary.has_untracked_item |= !item.has_value && (act.size() > 1 || type == "inform" || type == "confirm");
      summary.answer_count += static_cast<int>(item.has_value && asked_slot_ != DG_NONE);
      continue;
    }
    const SlotSchema& slot = schema_->slots[item.slot];
    if (!item.has_value) {
      (type != "request"    ? summary.is_malformed
       : slot.is_constraint ? summary.requests_constraint
                            : summary.requests_detail) = true;
    } else if (slot.is_entity) {
      (item.entry == header_->entity.get() ? summary.names_offered_entity : summary.names_other_entity) = true;
    } else if (slot.is_constraint) {
      const std::int32_t stated = evidence_[item.slot].stated.get();
      summary.informs = true;
      summary.known_value_count += static_cast<int>(is_known_value(item));
      summary.answer_count += static_cast<int>(item.slot == asked_slot_);
      summary.contradicts_system |= stated != DG_NONE && stated != item.entry;
    } else {
      summary.is_malformed = true;
    }
  }
  return summary;
}

void TurnReader::read_hypothesis(Act act, float score) {
  const ActSummary summary = summarise_hypothesis(act);
  const auto add_score = [score](float& feature, bool condition) { feature += condition ? score : 0; };
  turn_.type_scores[std::ranges::find(history::user_act_types, get_act_type(act)) - history::user_act_types.begin()] +=
      score;
  add_score(turn_.informs, summary.informs);
  if (summary.informs) turn_.informs_root += std::sqrt(score);
  add_score(turn_.answers, summary.answer_count > 0);
  add_score(turn_.informs_known_value, summary.known_value_count > 0);
  add_score(turn_.contradicts_system, summary.contradicts_system);
  add_score(turn_.has_slotless_value, summary.has_slotless_value);
  add_score(turn_.has_several_items, act.size() > 1);
  add_score(turn_.has_untracked_item, summary.has_untracked_item);
  add_score(turn_.is_malformed, summary.is_malformed);
  add_score(turn_.requests_constraint, summary.requests_constraint);
  add_score(turn_.requests_detail, summary.requests_detail);
  add_score(turn_.names_offered_entity, summary.names_offered_entity);
  add_score(turn_.names_other_entity, summary.names_other_entity);
  for (const dg_heard_item& item : act) read_item(act, item, summary, score);
  if (turn_.system_confirms > 0 && asked_slot_ != DG_NONE) read_confirmation(act, score);
}

void TurnReader::read_item(Act act, const dg_heard_item& item, const ActSummary& summary, float score) {
  if (item.slot == DG_NONE) {
    if (item.has_value && asked_slot_ != DG_NONE) evidence_[asked_slot_].features.dontcare += score;
    return;
  }
  const std::string_view type = get_act_type(act);
  SlotEvidence& evidence = evidence_[item.slot];
  SlotFeatures& slot = evidence.features;
  evidence.is_mentioned = true;
  if (!item.has_value) {
    (type == "request" ? slot.requested : slot.valueless) += score;
    if (type == "request") slot.requested_root += std::sqrt(score);
    return;
  }
  const bool is_denied = item.negated || (type == "deny" && &item == act.data());
  const bool is_evidence = !is_denied && type != "confirm";
  if (type == "confirm") slot.confirmed += score;
  if (is_evidence && item.entry != DG_NONE && item.entry == schema_->slots[item.slot].values.dontcare_entry) {
    slot.dontcare += score;
  }
  const bool is_known = is_known_value(item);
  const int index = find_or_insert_candidate(item.slot, item.entry, score);
  if (index == no_candidate) return;
  ValueFeatures& value = evidence.values[index];
  if (is_denied) {
    value.denied += score;
    return;
  }
  if (is_evidence) evidence.scores[index] += score;
  if (is_evidence) slot.informed += score;
  slot.informed_root += std::sqrt(score);
  value.score_root += std::sqrt(score);
  (type == "confirm"                    ? value.confirmed
   : type == "affirm"                   ? value.affirmed
   : type == "negate" || type == "deny" ? value.corrected
   : type == "reqalts"                  ? value.alternative
                                        : value.informed) += score;

  const auto add_score = [score](float& feature, bool condition) { feature += condition ? score : 0; };
  add_score(slot.contradicts_system, evidence.stated.get() != DG_NONE && evidence.stated.get() != item.entry);
  add_score(value.is_first_item, &item == act.data());
  add_score(value.with_other_item, act.size() > 1);
  add_score(value.with_known_value, summary.known_value_count > static_cast<int>(is_known));
  add_score(value.with_answer, summary.answer_count > static_cast<int>(item.slot == asked_slot_));
  add_score(value.with_untracked_item, summary.has_untracked_item);
  add_score(value.in_malformed_act, summary.is_malformed || summary.names_other_entity);
}

// A yes or a no to the system's confirm, unless the hypothesis has an item of its own for that slot.
void TurnReader::read_confirmation(Act act, float score) {
  if (std::ranges::contains(act, asked_slot_, &dg_heard_item::slot)) return;
  SlotEvidence& evidence = evidence_[asked_slot_];
  const std::string_view type = get_act_type(act);
  const std::int32_t entry = system_.front().entry;
  if (const int index = find_candidate(asked_slot_, entry); index != no_candidate) {
    if (type == "negate") evidence.values[index].system_value_negated += score;
    if (type != "affirm") return;
    evidence.values[index].system_value_affirmed += score;
    evidence.scores[index] += score;
  } else if (type == "affirm" && entry != DG_NONE && entry == schema_->slots[asked_slot_].values.dontcare_entry) {
    evidence.features.dontcare += score;
  }
}

// The focus rule is applied here, so that training can change the n-best lists. Where an entry's meaning varies from
// turn to turn, only the task's own tracker can apply it.
void TurnReader::update_beliefs(std::int32_t slot) {
  const Group& group = schema_->slots[slot].values;
  SlotState& state = states_[slot];
  SlotEvidence& evidence = evidence_[slot];
  state.requested_belief =
      std::min(1.0F, state.requested_belief + evidence.features.requested + evidence.features.confirmed);
  for (const auto [value, candidate] : std::views::zip(evidence.values, state.candidates)) {
    value.previous_belief = candidate.belief;
  }
  if (schema_->has_fixed_entries) {
    const float total = std::reduce(evidence.scores.begin(), evidence.scores.end(), evidence.features.dontcare);
    const auto update = [total](float& belief, float score) {
      belief = (std::max(0.0F, 1 - total) * belief) + (score / std::max(1.0F, total));
    };
    update(state.mentioned_belief, total);
    update(state.dontcare_belief, evidence.features.dontcare);
    for (const auto [candidate, score] : std::views::zip(state.candidates, evidence.scores)) {
      update(candidate.belief, score);
    }
  } else if (group.count > 0) {
    const auto get_belief = [&](std::int32_t entry) { return entry == DG_NONE ? 0 : input_.observation[entry]; };
    for (std::int32_t entry = group.first; entry < group.first + group.count; ++entry) {
      if (get_belief(entry) > 0) find_or_insert_candidate(slot, entry, get_belief(entry));
    }
    state.mentioned_belief = 1 - get_belief(group.none_entry);
    state.dontcare_belief = get_belief(group.dontcare_entry);
    for (Candidate& candidate : state.candidates) candidate.belief = get_belief(candidate.entry.get());
  }
}

void TurnReader::append_slot(std::int32_t slot, TurnBatch& batch) {
  const SlotSchema& schema = schema_->slots[slot];
  SlotState& state = states_[slot];
  SlotEvidence& evidence = evidence_[slot];
  SlotFeatures& features = evidence.features;
  features.is_constraint = static_cast<float>(schema.is_constraint);
  features.is_entity = static_cast<float>(schema.is_entity);
  features.size = std::log1p(static_cast<float>(schema.values.count)) / 4;
  if (schema.is_constraint && !input_.counts.empty()) {
    const auto [positive, negative] = input_.counts[schema.values.none_entry];
    features.constraint_rate = static_cast<float>(positive) / static_cast<float>(positive + negative + 10);
  }
  features.has_offered_value = static_cast<float>(state.offered.get() != DG_NONE);
  features.none_belief = 1 - state.mentioned_belief;
  features.dontcare_belief = state.dontcare_belief;
  features.requested_belief = state.requested_belief;

  const auto add_node = [&](const ValueFeatures& value, std::size_t cell, bool is_new) {
    batch.node_features.push_back({features, value});
    batch.nodes.push_back({static_cast<std::uint32_t>(batch.turn_features.size() - 1),
                           static_cast<std::uint32_t>((slot * cells_per_slot) + cell), is_new});
    return static_cast<std::uint32_t>(batch.nodes.size() - 1);
  };
  const auto add_outcome = [&](std::uint32_t row, Output column, std::int32_t entry, float belief) {
    batch.outcomes.push_back({row, column, entry, get_prior_logit(belief)});
  };
  const std::uint32_t slot_row = add_node({}, 0, std::exchange(state.has_node, 1) == 0);
  if (schema.requested_entry != DG_NONE) {
    add_outcome(slot_row, requested_output, schema.requested_entry, state.requested_belief);
    add_outcome(slot_row, not_requested_output, DG_NONE, 1 - state.requested_belief);
    add_distribution(Distribution::Kind::request, slot, batch);
  }
  if (schema.values.count == 0) return;

  const std::int32_t offered = schema.is_entity ? header_->entity.get() : state.offered.get();
  for (std::size_t index = 0; index < max_candidates; ++index) {
    Candidate& candidate = state.candidates[index];
    const std::int32_t entry = candidate.entry.get();
    if (entry == DG_NONE) continue;
    ValueFeatures& value = evidence.values[index];
    const float score = evidence.scores[index] + value.confirmed;
    value.is_value = 1;
    value.belief = candidate.belief;
    value.total_score = squash(candidate.total_score);
    value.repeated = score * std::min(1.0F, candidate.total_score);
    value.log_odds = candidate.log_odds;
    value.count = candidate.count;
    value.frequency = candidate.frequency;
    value.is_offered = static_cast<float>(entry == offered);
    value.is_listed_by_system = static_cast<float>(turn_.lists_entities > 0 && schema.is_entity &&
                                                   std::ranges::contains(system_, entry, &dg_heard_item::entry));
    candidate.total_score += score;
    add_outcome(add_node(value, 1 + index, evidence.is_new[index]), value_output, entry, candidate.belief);
  }
  add_outcome(slot_row, none_output, schema.values.none_entry, features.none_belief);
  add_outcome(slot_row, unheard_output, DG_NONE, 0);
  if (schema.values.dontcare_entry != DG_NONE) {
    add_outcome(slot_row, dontcare_output, schema.values.dontcare_entry, state.dontcare_belief);
  }
  if (!schema.is_entity && offered != DG_NONE && find_candidate(slot, offered) == no_candidate) {
    add_outcome(slot_row, offered_output, offered, 0);
  }
  add_distribution(Distribution::Kind::values, slot, batch);
}

// A group's "not mentioned" entry is no outcome: the others share what the observation gives them in total.
void TurnReader::append_categories(TurnBatch& batch) const {
  const auto turn = static_cast<std::uint32_t>(batch.turn_features.size() - 1);
  for (const auto [index, columns] : std::views::enumerate(table_->get_category_columns())) {
    const Group& group = schema_->category_groups[index];
    const std::span<const float> beliefs = group.of(input_.observation);
    const float total = std::reduce(beliefs.begin(), beliefs.end()) -
                        (group.none_entry == DG_NONE ? 0 : input_.observation[group.none_entry]);
    const bool is_subset = group.kind == DG_GROUP_SUBSET;
    if (columns.empty() || (!is_subset && total <= 0)) continue;
    for (const auto [offset, belief] : std::views::enumerate(beliefs)) {
      const auto entry = static_cast<std::int32_t>(group.first + offset);
      if (!is_subset && entry == group.none_entry) continue;
      batch.outcomes.push_back({turn, columns[offset], entry, get_prior_logit(is_subset ? belief : belief / total)});
    }
    if (is_subset) batch.outcomes.push_back({turn, columns.back(), DG_NONE, get_prior_logit(1 - total)});
    add_distribution(Distribution::Kind::categories, index, batch);
  }
}

}  // namespace dialgym::neural_tracker
