#include "travel/hard/dialogue.hpp"

#include "travel/act_rules.hpp"
#include "travel/hard/layout.hpp"

namespace dialgym::travel::hard {
namespace {

void write_mask(const Tracker& tracker, std::span<std::uint8_t> mask) {
  for (std::size_t index = 0; index < actions.size(); ++index)
    mask[index] = is_allowed(actions[index], tracker) ? 1 : 0;
}

}  // namespace

Dialogue::Dialogue(const Task& task) : DialogueBase(task), tracker_(task.database), supplied_tracker_(task.database) {}

void Dialogue::reset_system(std::uint64_t /*seed*/) { tracker_ = Tracker(task().database); }

void Dialogue::track_turn(const Act& system_act, std::span<const Hypothesis> nbest) {
  tracker_.update(system_act, nbest);
}

bool Dialogue::is_action_allowed(std::size_t action) const { return is_allowed(actions[action], get_acting_tracker()); }

void Dialogue::execute_action(std::size_t action, Act& act) {
  execute(actions[action], get_acting_tracker(), task().database, act);
}

std::int32_t Dialogue::execute_expert(Act& act) {
  const Action action = select_expert_action(get_acting_tracker());
  execute(action, get_acting_tracker(), task().database, act);
  return get_action_index(action);
}

void Dialogue::write_view(View view) const {
  write_observation(tracker_, task().task_spec.observation, turn_count(), view.observation);
  write_mask(tracker_, view.mask);
}

void Dialogue::apply_belief(View view) {
  supplied_tracker_ = apply_supplied_belief(tracker_, task().task_spec.observation, turn_count(), view.observation);
  write_mask(supplied_tracker_, view.mask);
}

void Dialogue::check_act(Act& act) const { check_system_act(act, task().database, tracker_.bookings(), true); }

// A confirm that carry_over would make is nearest to it, unless it confirms the top value.
std::int32_t Dialogue::find_nearest_action(const Act& act) const {
  if (act.type == suggest_act) return get_action_index({Kind::suggest});
  Action action = convert_action(find_nearest_summary_action(act));
  const Item subject = act.items.empty() ? Item() : act.items.front();
  if (action.kind == Kind::confirm && contains_slot(carried_slots, subject.slot) &&
      subject.value == tracker_.get_carried_value(subject.slot) &&
      subject.value != tracker_.belief(subject.slot).top().value) {
    action.kind = Kind::carry_over;
  }
  if (action == Action{Kind::offer, flight} && subject.value == tracker_.alternative_flight() &&
      subject.value != tracker_.matches(flight).cheapest) {
    action.kind = Kind::alternative;
  }
  return get_action_index(action);
}

std::int32_t Dialogue::find_observation_entry(Item item) const {
  return find_entry(item, task().task_spec.observation);
}

}  // namespace dialgym::travel::hard
