#include "travel/hard/layout.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include <dialgym/abi/belief_roles.h>

#include "dialogue/probabilities.hpp"
#include "travel/goal.hpp"
#include "travel/hard/actions.hpp"
#include "travel/layout_parts.hpp"

namespace dialgym::travel::hard {
namespace {

// The groups of the constraint slots come first. A value's entry is at its id, and **NONE** is last.
constexpr std::size_t slot_group_count = std::popcount(hard_constraints);
constexpr std::size_t first_feedback_group = slot_group_count;
constexpr std::size_t heard_group = first_feedback_group + subtasks.size();

constexpr std::array heard_types{ActType::inform,  ActType::affirm,   ActType::negate, ActType::ack,
                                 ActType::reqalts, ActType::thankyou, ActType::bye};
constexpr auto last_act_types = std::span(kind_acts).first(kind_acts.size() - 1);
constexpr std::array tie_slots{slot::hotel_city, slot::guests, slot::check_in, slot::check_out};

std::span<const Group> get_slot_groups(const Layout& layout) {
  return std::span(layout.groups).first(slot_group_count);
}

SlotId get_group_slot(const Group& group) { return static_cast<SlotId>(group.slot); }

std::optional<Subtask> find_slot_owner(SlotId slot) {
  if (contains_slot(shared_row_slots, slot)) return flight;
  return contains_slot(hotel_tie_slots, slot) ? hotel : get_slot_subtask(slot);
}

Layout make_layout(const Vocabulary& vocabulary) {
  using Names = std::vector<std::string_view>;
  Layout layout;
  Names constraint_names;
  for (SlotSet remaining = hard_constraints; remaining != 0;) {
    const SlotId slot = pop_first_slot(remaining);
    const SlotVocabulary& values = vocabulary.slots[slot];
    Names entries;
    for (Value value = 0; values.is_tracked(value); ++value) entries.emplace_back(values.text(value));
    entries.emplace_back("**NONE**");
    Group& group = add_group(layout, values.name(), DG_GROUP_VALUES, entries);
    group.slot = slot;
    group.dontcare_entry = group.first + dontcare;
    group.none_entry = group.first + group.count - 1;
    constraint_names.push_back(slot_names[slot]);
  }
  for (const std::string_view subtask : subtask_names) {
    add_group(layout, std::string(subtask) + ".feedback", DG_GROUP_PROBABILITIES,
              Names{"accepted", "rejected", "question"});
  }
  Names types;
  for (const ActType type : heard_types) types.push_back(get_type_name(type));
  add_group(layout, "heard", DG_GROUP_SUBSET, types);

  add_group(layout, "asked", DG_GROUP_PROBABILITIES, constraint_names);
  add_group(layout, "conflict", DG_GROUP_PROBABILITIES, constraint_names);
  for (const std::string_view subtask : subtask_names) {
    const std::string name(subtask);
    add_group(layout, name + ".matches", DG_GROUP_SUBSET, count_names);
    add_group(layout, name + ".choice", DG_GROUP_PROBABILITIES, Names{"offered", "holds", "booked", "reported"});
    layout.add(name + ".done", DG_GROUP_PROBABILITIES, {name + ".done"});
  }
  Names carried;
  for (const SlotId slot : tie_slots) carried.push_back(slot_names[slot]);
  add_group(layout, "agrees", DG_GROUP_PROBABILITIES, carried);
  add_group(layout, "trip", DG_GROUP_PROBABILITIES, Names{"tied", "over_budget", "has_alternative"});
  add_group(layout, "last", DG_GROUP_SUBSET, std::span(kind_names).first(last_act_types.size()));
  layout.add("turn", DG_GROUP_PROBABILITIES, {"turn"});
  return layout;
}

// Writes every entry after the slots' groups.
void write_state(const Tracker& tracker, const Layout& layout, int exchanges, std::span<float> observation) {
  float* out = observation.data() + layout.groups[first_feedback_group].first;
  const auto put = [&](auto... numbers) { ((*out++ = static_cast<float>(numbers)), ...); };
  for (const Subtask subtask : subtasks) {
    const Feedback& feedback = tracker.feedback(subtask);
    put(feedback.accepted, feedback.rejected, feedback.request_probability);
  }
  for (const ActType type : heard_types) put(tracker.act_type_score(type));

  for (const SlotSet slots : {tracker.asked_slots(), tracker.conflicts(flight) | tracker.conflicts(hotel)}) {
    for (const Group& group : get_slot_groups(layout)) put(contains_slot(slots, get_group_slot(group)));
  }
  for (const Subtask subtask : subtasks) {
    const int entry = tracker.is_known(city_slot[subtask]) ? get_count_entry(tracker.matches(subtask).count) : DG_NONE;
    for (int index = 0; index < std::ssize(count_names); ++index) put(index == entry);
    const Selection& selection = tracker.bookings()[subtask];
    put(static_cast<bool>(selection), tracker.is_valid(subtask), selection.booked, tracker.is_reported(subtask),
        selection.booked && tracker.is_valid(subtask));
  }
  for (const SlotId slot : tie_slots) {
    put(tracker.is_known(slot) && tracker.accepted_value(slot) == tracker.get_carried_value(slot));
  }
  put(tracker.is_tied(), tracker.is_over_budget(), tracker.alternative_flight() != no_row);
  for (const ActType type : last_act_types) put(tracker.last_system_act() == type);
  put(static_cast<double>(exchanges) / max_exchanges);
}

// The values of `ranking` are added first, so that its order breaks ties.
SlotBelief read_value_entries(std::span<float> entries, const SlotBelief& ranking) {
  normalize_distribution(entries, entries.size() - 1);
  SlotBelief belief(entries.back());
  for (const Belief ranked : ranking.top_beliefs()) {
    if (entries[ranked.value] > 0) belief.add_evidence(ranked.value, entries[ranked.value]);
  }
  for (Value value = 0; value + 1U < entries.size(); ++value) {
    if (entries[value] > 0 && !std::ranges::contains(ranking.top_beliefs(), value, &Belief::value)) {
      belief.add_evidence(value, entries[value]);
    }
  }
  return belief;
}

}  // namespace

TaskSpec make_spec(const Vocabulary& user_vocabulary) {
  TaskSpec spec{.version = 1,
                .max_turns = max_exchanges,
                .observation = make_layout(user_vocabulary),
                .subtasks = {subtask_names.begin(), subtask_names.end()},
                .failure_causes = {failure_names.begin(), failure_names.end()}};
  spec.failure_causes.emplace_back("user out of patience");
  static constexpr dg_belief_roles belief_roles{.size = sizeof belief_roles,
                                                .entity_group = "",
                                                .requested_group = "",
                                                .max_offer_slots = 0,
                                                .has_fixed_entries = true};
  spec.extensions.push_back({DG_EXTENSION_BELIEF_ROLES, &belief_roles});
  for (const Action action : actions) {
    dialgym::Action& entry = spec.actions.emplace_back(get_action_name(action), get_kind_name(action.kind));
    if (action.has_slot()) entry.slot = action.argument;
    if (action.has_slot()) entry.subtask = index_or_none(find_slot_owner(action.argument));
    if (action.has_subtask()) entry.subtask = action.argument;
  }
  for (SlotId slot = 0; slot < hard_user_slot_count; ++slot) {
    spec.slots.push_back(
        {std::string(slot_names[slot]), index_or_none(find_slot_owner(slot)), contains_slot(hard_constraints, slot)});
  }
  return spec;
}

// The belief in values that the tracker has dropped goes to **NONE**.
void write_observation(const Tracker& tracker, const Layout& layout, int exchanges, std::span<float> observation) {
  constexpr double rounding = 1e-9;
  std::ranges::fill(observation, 0.0F);
  for (const Group& group : get_slot_groups(layout)) {
    const std::span entries = group.of(observation);
    double remaining = 1;
    for (const auto [value, probability] : tracker.belief(get_group_slot(group)).top_beliefs()) {
      entries[value] = static_cast<float>(probability);
      remaining -= probability;
    }
    entries.back() = remaining > rounding ? static_cast<float>(remaining) : 0;
  }
  write_state(tracker, layout, exchanges, observation);
}

Tracker apply_supplied_belief(const Tracker& tracker, const Layout& layout, int exchanges,
                              std::span<float> observation) {
  Tracker supplied = tracker;
  for (const Group& group : get_slot_groups(layout)) {
    const SlotId slot = get_group_slot(group);
    supplied.set_slot_belief(slot, read_value_entries(group.of(observation), tracker.belief(slot)));
  }
  for (const Subtask subtask : subtasks) {
    supplied.read_feedback(subtask, layout.groups[first_feedback_group + subtask].of(observation));
  }
  supplied.read_act_type_scores(heard_types, layout.groups[heard_group].of(observation));
  supplied.update_searches();
  write_state(supplied, layout, exchanges, observation);
  return supplied;
}

std::int32_t find_entry(Item item, const Layout& layout) {
  if (!contains_slot(hard_constraints, item.slot) || item.value >= unknown_value) return DG_NONE;
  return layout.groups[std::popcount(hard_constraints & (slot_bit(item.slot) - 1))].first + item.value;
}

}  // namespace dialgym::travel::hard
