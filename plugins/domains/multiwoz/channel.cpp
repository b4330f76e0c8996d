#include "multiwoz/channel.hpp"

#include <algorithm>
#include <string>

namespace dialgym::multiwoz {

std::optional<std::size_t> ChannelSlot::find_value(Value folded_value) const {
  const auto found = std::ranges::find(values, folded_value);
  return found == values.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - values.begin()));
}

Channel::Channel(const Model& model, double error_rate) : model_(model) {
  for (const Domain domain : task_domains) {
    auto& [slots, vocabulary, errors] = domains_[domain];
    for (const Slot slot : schemas[domain].belief_slots) {
      slots.push_back({slot, list_values(domain, slot), belief_width_});
      belief_width_ += slots.back().values.size() + 1;
    }
    for (const SlotDistribution& request : model.goals.domains[domain].requests) {
      if (!std::ranges::contains(slots, request.slot, &ChannelSlot::slot)) slots.push_back({request.slot});
    }
    for (const ChannelSlot& slot : slots) {
      std::vector<std::string> texts;
      for (std::size_t index = 1; index < slot.values.size(); ++index)
        texts.push_back(model.values.get_text(slot.values[index]));
      vocabulary.slots.emplace_back(std::string(get_act_name(domain, slot.slot)), texts, !texts.empty());
    }
    errors.emplace(vocabulary, error_rate, error_rate > 0 ? &dialogue::dstc2_set1 : nullptr);
  }
}

std::vector<StoredValue> Channel::list_values(Domain domain, Slot slot) const {
  std::vector<StoredValue> values{literal::dontcare};
  const auto add_value = [&](Value value) {
    const StoredValue folded = model_.values[value].folded;
    if (!std::ranges::contains(values, folded)) values.push_back(folded);
  };
  const auto add_goal_values = [&](Domain goal_domain, Slot goal_slot) {
    const DomainGoalModel& goals = model_.goals.domains[goal_domain];
    for (const auto* distributions : {&goals.constraints, &goals.booking}) {
      for (const SlotDistribution& distribution : *distributions) {
        if (distribution.slot == goal_slot) std::ranges::for_each(distribution.values, add_value);
      }
    }
  };
  add_goal_values(domain, slot);
  if (domain != Domain::taxi || slot == Slot::leave_at) return values;
  // A taxi that connects two other domains takes its values from them.
  if (slot == Slot::arrive_by) {
    add_goal_values(Domain::restaurant, Slot::time);
    return values;
  }
  for (const Domain stop : {Domain::attraction, Domain::hotel, Domain::restaurant}) {
    add_value(literal::make_phrase(literal::Phrase::the_domain, stop));
    add_goal_values(stop, Slot::name);
  }
  return values;
}

dialogue::Act Channel::convert_turn(Items user_turn) const {
  const std::span<const ChannelSlot> slots = get_slots(user_turn.front().domain);
  const bool is_request = user_turn.front().intent == Intent::request;
  dialogue::Act act{is_request ? dialogue::ActType::request : dialogue::ActType::inform};
  for (const Item& item : user_turn) {
    const auto slot = std::ranges::find(slots, item.slot, &ChannelSlot::slot);
    if (slot == slots.end()) continue;
    const auto slot_id = static_cast<dialogue::SlotId>(slot - slots.begin());
    if (is_request) {
      act.items.emplace_back(slot_id);
    } else if (const auto value = slot->find_value(model_.values[item.value].folded)) {
      act.items.emplace_back(slot_id, static_cast<dialogue::Value>(*value));
    }
  }
  return act;
}

void Channel::transmit(Items user_turn, dialogue::NBest& nbest, Random& random) const {
  const auto& errors = domains_[user_turn.front().domain].errors;
  if (errors) errors->transmit(convert_turn(user_turn), nbest, random);
}

void Channel::reset_beliefs(std::span<float> beliefs) const {
  std::ranges::fill(beliefs, 0.0F);
  for (const Domain domain : task_domains) {
    for (const ChannelSlot& slot : get_belief_slots(domain)) beliefs[slot.first_entry] = 1;
  }
}

// The user only informs and requests, so a hypothesis of any other type is no evidence.
void Channel::track_hypotheses(Domain domain, std::span<const dialogue::Hypothesis> nbest, std::span<float> beliefs,
                               Tracker& tracker) const {
  struct Evidence {
    std::size_t entry;
    float score;
  };
  StaticVector<Evidence, (dialogue::max_list_length + 1) * slot_count> evidence;
  PerSlot<float> informed_mass;
  const std::span<float> user_entries = tracker.get_user_entries();
  std::ranges::fill(user_entries, 0.0F);
  for (const auto& [act, exact_score] : nbest) {
    if (act.type != dialogue::ActType::inform && act.type != dialogue::ActType::request) continue;
    const Intent intent = act.type == dialogue::ActType::inform ? Intent::inform : Intent::request;
    const auto score = static_cast<float>(exact_score);
    const auto add_user_entry = [&](Slot slot) {
      if (const std::int32_t index = model_.user_tuples.find(intent, domain, slot); index >= 0) {
        float& entry = user_entries[static_cast<std::size_t>(index)];
        entry = std::min(entry + score, 1.0F);
      }
    };
    if (act.items.empty()) add_user_entry(Slot::none);
    SlotSet seen_slots;
    for (const dialogue::Item item : act.items) {
      const ChannelSlot& slot = get_slots(domain)[item.slot];
      if (seen_slots.contains(slot.slot)) continue;
      seen_slots.insert(slot.slot);
      add_user_entry(slot.slot);
      if (intent != Intent::inform || !item.has_value()) continue;
      informed_mass[slot.slot] += score;
      evidence.push_back({slot.first_entry + 1 + item.value, score});
    }
  }
  for (const ChannelSlot& slot : get_belief_slots(domain)) {
    if (informed_mass[slot.slot] == 0) continue;
    const float kept_share = std::max(1 - informed_mass[slot.slot], 0.0F);
    for (float& belief : slot.get_distribution(beliefs)) belief *= kept_share;
  }
  for (const auto [entry, score] : evidence) beliefs[entry] = std::min(beliefs[entry] + score, 1.0F);
  tracker.set_user_domain(domain);
  if (!evidence.empty()) summarize_beliefs(domain, beliefs, tracker);
}

void Channel::summarize_beliefs(Domain domain, std::span<const float> beliefs, Tracker& tracker) const {
  for (const ChannelSlot& slot : get_belief_slots(domain)) {
    const std::span<const float> distribution = slot.get_distribution(beliefs);
    const auto best = std::max_element(distribution.begin() + 1, distribution.end());
    const StoredValue value = slot.values[static_cast<std::size_t>(best - distribution.begin()) - 1];
    tracker.set_slot(domain, slot.slot, *best > distribution.front() ? value : StoredValue{literal::empty}, *best);
  }
  tracker.update_matches(domain);
}

}  // namespace dialgym::multiwoz
