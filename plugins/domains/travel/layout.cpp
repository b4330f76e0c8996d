#include "travel/layout.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "dialogue/probabilities.hpp"
#include "travel/goal.hpp"
#include "travel/layout_parts.hpp"

namespace dialgym::travel {
namespace {

enum SlotEntry : std::uint8_t { first, second, others, unmentioned, dontcare_entry, slot_width };

constexpr std::array observed_act_types{ActType::inform, ActType::affirm,   ActType::negate,
                                        ActType::ack,    ActType::thankyou, ActType::bye};

// The two most probable values other than dontcare.
std::array<Value, 2> get_top_values(const SlotBelief& belief) {
  std::array values{no_value, no_value};
  std::size_t found = 0;
  for (const Belief entry : belief.top_beliefs()) {
    if (entry.value != dontcare) values[found++] = entry.value;
    if (found == values.size()) break;
  }
  return values;
}

SlotEntry get_slot_entry(Value value, std::array<Value, 2> top_values) {
  if (value == dontcare) return dontcare_entry;
  return value == top_values[0] ? first : value == top_values[1] ? second : others;
}

// Entries name the values of `ranking`. Its third value keeps its share of `others`; belief in a value that was never
// heard stays unassigned.
SlotBelief read_slot_belief(std::span<float> entries, const SlotBelief& ranking) {
  normalize_distribution(entries, unmentioned);
  SlotBelief belief(entries[unmentioned]);
  const auto add = [&](Value value, double probability) {
    if (probability > 0) belief.add_evidence(value, probability);
  };
  double remaining = 1 - ranking.unmentioned();
  for (const auto [value, probability] : ranking.top_beliefs()) remaining -= value == dontcare ? probability : 0;
  // Values are added in the order of `ranking`, which then breaks ties.
  double dontcare_probability = entries[dontcare_entry];
  for (std::size_t rank = first; const auto [value, probability] : ranking.top_beliefs()) {
    if (value == dontcare) add(dontcare, std::exchange(dontcare_probability, 0));
    if (value == dontcare || rank > others) continue;
    add(value, entries[rank] * (rank == others && remaining > probability ? probability / remaining : 1));
    remaining -= probability;
    ++rank;
  }
  add(dontcare, dontcare_probability);
  return belief;
}

Layout make_observation_layout() {
  Layout layout;
  using Names = std::vector<std::string_view>;

  for (SlotId slot = 0; slot < constraint_count; ++slot) {
    Group& group = add_group(layout, std::string(slot_names[slot]), DG_GROUP_VALUES,
                             Names{"#1", "#2", "others", "**NONE**", "dontcare"});
    group.slot = slot;
    group.none_entry = group.first + unmentioned;
    group.dontcare_entry = group.first + dontcare_entry;
  }
  add_group(layout, "conflict", DG_GROUP_PROBABILITIES, std::span(slot_names).first(constraint_count));
  for (const Subtask subtask : subtasks) {
    const std::string name(subtask_names[subtask]);
    add_group(layout, name + ".matches", DG_GROUP_SUBSET, count_names);
    add_group(layout, name + ".choice", DG_GROUP_PROBABILITIES,
              Names{"offered", "holds", "blocks", "accepted", "rejected", "question", "booked"});
    layout.add(name + ".done", DG_GROUP_PROBABILITIES, {name + ".done"});
  }
  add_group(layout, "trips", DG_GROUP_SUBSET, count_names);
  Names types;
  for (const ActType type : observed_act_types) types.push_back(get_type_name(type));
  add_group(layout, "heard", DG_GROUP_SUBSET, types);
  add_group(layout, "last", DG_GROUP_SUBSET, std::span(kind_names).first(kind_names.size() - 1));
  layout.add("turn", DG_GROUP_PROBABILITIES, {"turn"});
  return layout;
}

}  // namespace

std::string get_action_name(SummaryAction summary_action) {
  std::string name(kind_names[std::to_underlying(summary_action.kind)]);
  if (summary_action.has_slot()) name.append("_").append(slot_names[summary_action.argument]);
  if (summary_action.has_subtask()) name.append("_").append(subtask_names[summary_action.argument]);
  return name;
}

TaskSpec make_common_spec() {
  TaskSpec spec{.version = 1,
                .max_turns = max_exchanges,
                .observation = make_observation_layout(),
                .subtasks = {subtask_names.begin(), subtask_names.end()},
                .failure_causes = {failure_names.begin(), failure_names.end()}};
  for (const SummaryAction summary_action : summary_actions) {
    Action action{get_action_name(summary_action), std::string(kind_names[std::to_underlying(summary_action.kind)])};
    if (summary_action.has_slot()) action.slot = summary_action.argument;
    if (summary_action.has_slot()) action.subtask = index_or_none(get_slot_subtask(summary_action.argument));
    if (summary_action.has_subtask()) action.subtask = summary_action.argument;
    spec.actions.push_back(std::move(action));
  }
  for (SlotId slot = 0; slot < user_slot_count; ++slot) {
    spec.slots.push_back(
        {std::string(slot_names[slot]), index_or_none(get_slot_subtask(slot)), slot < constraint_count});
  }
  return spec;
}

void write_observation(const Tracker& tracker, const Tracker& ranking, int exchanges, std::span<float> observation) {
  std::ranges::fill(observation, 0.0F);
  float* out = observation.data();
  const auto put = [&](auto... numbers) { ((*out++ = static_cast<float>(numbers)), ...); };
  const auto put_count = [&](int count) {
    if (tracker.is_known(slot::destination)) out[get_count_entry(count)] = 1;
    out += count_names.size();
  };

  for (SlotId slot = 0; slot < constraint_count; ++slot, out += slot_width) {
    const SlotBelief& belief = tracker.belief(slot);
    const std::array top_values = get_top_values(ranking.belief(slot));
    double rest = 1 - belief.unmentioned();
    for (const auto [value, probability] : belief.top_beliefs()) {
      const SlotEntry entry = get_slot_entry(value, top_values);
      if (entry == others) continue;
      out[entry] = static_cast<float>(probability);
      rest -= probability;
    }
    constexpr double rounding = 1e-9;
    out[others] = rest > rounding ? static_cast<float>(rest) : 0;
    out[unmentioned] = static_cast<float>(belief.unmentioned());
  }
  const SlotSet conflicts = tracker.status(flight).conflicts | tracker.status(hotel).conflicts;
  for (SlotId slot = 0; slot < constraint_count; ++slot) put((conflicts & slot_bit(slot)) != 0);
  for (const Subtask subtask : subtasks) {
    const Selection& selection = tracker.bookings()[subtask];
    const SelectionStatus& status = tracker.status(subtask);
    const Feedback& feedback = tracker.feedback(subtask);
    put_count(tracker.matches().rows[subtask]);
    put(static_cast<bool>(selection), status.is_valid, status.blocks_other, feedback.accepted, feedback.rejected,
        feedback.request_probability, selection.booked, tracker.is_done(subtask));
  }
  put_count(tracker.matches().trips);
  for (const ActType type : observed_act_types) put(tracker.act_type_score(type));
  for (const ActType type : std::span(kind_acts).first(kind_acts.size() - 1)) put(tracker.last_system_act() == type);
  put(static_cast<double>(exchanges) / max_exchanges);
}

Tracker read_supplied_belief(std::span<float> observation, const Tracker& tracker) {
  constexpr std::size_t flags_before_feedback = 3, flags_after_feedback = 2;
  const auto take_entries = [&](std::size_t count) {
    return std::exchange(observation, observation.subspan(count)).first(count);
  };
  Tracker supplied = tracker;
  for (SlotId slot = 0; slot < constraint_count; ++slot) {
    supplied.set_slot_belief(slot, read_slot_belief(take_entries(slot_width), tracker.belief(slot)));
  }
  take_entries(constraint_count);  // conflict
  for (const Subtask subtask : subtasks) {
    take_entries(count_names.size() + flags_before_feedback);
    supplied.read_feedback(subtask, take_entries(3));
    take_entries(flags_after_feedback);
  }
  take_entries(count_names.size());  // trips
  supplied.read_act_type_scores(observed_act_types, take_entries(observed_act_types.size()));
  supplied.update_search();
  return supplied;
}

std::int32_t find_entry(Item item, const Tracker& tracker) {
  if (item.slot >= constraint_count || !item.has_value()) return DG_NONE;
  return (item.slot * slot_width) + get_slot_entry(item.value, get_top_values(tracker.belief(item.slot)));
}

}  // namespace dialgym::travel
