#include "travel/belief_tracker.hpp"

#include <algorithm>

#include "dialogue/probabilities.hpp"

namespace dialgym::travel {
namespace {

using enum ActType;

constexpr double acceptance_threshold = 0.3;

// Calls `visit` once for each constraint slot that the act informs, with its last value.
void for_each_informed_item(const Act& system, const Act& act, const auto& visit) {
  if (act.type != inform && act.type != affirm && act.type != negate && act.type != reqalts && act.type != hello) {
    return;
  }
  SlotSet seen = 0;
  const auto consider = [&](Item item) {
    if (item.slot == no_slot && system.type == request && !system.items.empty()) item.slot = system.items[0].slot;
    if (!contains_slot(hard_constraints, item.slot) || !item.has_value() || item.negated ||
        (seen & slot_bit(item.slot)) != 0)
      return;
    if (item.value == dontcare && (required_slots & slot_bit(item.slot)) != 0) return;
    seen |= slot_bit(item.slot);
    visit(item);
  };
  for (std::size_t index = act.items.size(); index-- > 0;) consider(act.items[index]);
  if (act.type == affirm && system.type == confirm && !system.items.empty()) consider(system.items[0]);
}

}  // namespace

void SlotBelief::decay(double evidence) {
  const double retained = std::max(0.0, 1 - evidence);
  unmentioned_ *= retained;
  for (Belief& entry : top_beliefs_) entry.probability *= retained;
}

void SlotBelief::add_evidence(Value value, double evidence) {
  std::size_t index = 0;
  while (index < value_count_ && top_beliefs_[index].value != value) ++index;
  if (index == value_count_) {
    if (value_count_ < top_beliefs_.size()) {
      ++value_count_;
    } else if (top_beliefs_[--index].probability >= evidence) {
      return;
    }
    top_beliefs_[index] = {value, 0};
  }
  top_beliefs_[index].probability = std::min(1.0, top_beliefs_[index].probability + evidence);
  for (; index > 0 && top_beliefs_[index].probability > top_beliefs_[index - 1].probability; --index) {
    std::swap(top_beliefs_[index], top_beliefs_[index - 1]);
  }
}

void BeliefTracker::track_acts(const Act& system, std::span<const Hypothesis> nbest) {
  last_system_act_ = system.type;
  bookings_.update(system);
  update_beliefs(system, nbest);
  update_feedback(system, nbest);
}

void BeliefTracker::set_slot_belief(SlotId slot, const SlotBelief& belief) {
  beliefs_[slot] = belief;
  update_accepted_value(slot);
}

void BeliefTracker::read_feedback(Subtask subtask, std::span<float> entries) {
  clamp_probabilities(entries);
  feedback_[subtask] = {entries[0], entries[1], entries[2]};
}

void BeliefTracker::read_act_type_scores(std::span<const ActType> types, std::span<float> entries) {
  normalize_subset(entries);
  for (std::size_t index = 0; index < types.size(); ++index) {
    act_type_scores_[std::to_underlying(types[index])] = entries[index];
  }
}

void BeliefTracker::update_accepted_value(SlotId slot) {
  const Belief top = beliefs_[slot].top();
  accepted_values_[slot] = top.probability > acceptance_threshold ? top.value : dontcare;
}

void BeliefTracker::update_beliefs(const Act& system, std::span<const Hypothesis> nbest) {
  std::array<double, hard_user_slot_count> evidence{};
  SlotSet mentioned = 0;
  for (const Hypothesis& hypothesis : nbest) {
    for_each_informed_item(system, hypothesis.act, [&](Item item) {
      evidence[item.slot] += hypothesis.score;
      mentioned |= slot_bit(item.slot);
    });
  }
  for (SlotSet remaining = mentioned; remaining != 0;) {
    const SlotId slot = pop_first_slot(remaining);
    beliefs_[slot].decay(evidence[slot]);
  }
  for (const Hypothesis& hypothesis : nbest) {
    for_each_informed_item(system, hypothesis.act,
                           [&](Item item) { beliefs_[item.slot].add_evidence(item.value, hypothesis.score); });
  }
  while (mentioned != 0) update_accepted_value(pop_first_slot(mentioned));
}

void BeliefTracker::update_feedback(const Act& system, std::span<const Hypothesis> nbest) {
  const std::optional<Subtask> topic = system.type == no_result_act ? std::nullopt : find_subtask(system);
  if (topic && system.type == offer_act) feedback_[*topic].accepted = feedback_[*topic].rejected = 0;
  if (topic && system.type == inform) feedback_[*topic].request_probability = 0;

  act_type_scores_ = {};
  for (const auto& [act, score] : nbest) {
    act_type_scores_[std::to_underlying(act.type)] += score;
    if (act.type != request) continue;
    for (const Subtask subtask : subtasks) {
      double& request_probability = feedback_[subtask].request_probability;
      if (std::ranges::contains(act.items, Item(detail_slot[subtask]))) {
        request_probability = std::min(1.0, request_probability + score);
      }
    }
  }

  if (!topic) return;
  Feedback& feedback = feedback_[*topic];
  const double yes = act_type_score(affirm) + act_type_score(ack) + act_type_score(thankyou) + act_type_score(bye);
  const double no = act_type_score(negate);
  const double retained = std::max(0.0, 1 - yes - no);
  feedback.accepted = std::min(1.0, (retained * feedback.accepted) + yes);
  feedback.rejected = std::min(1.0, (retained * feedback.rejected) + no);
}

}  // namespace dialgym::travel
