#include "travel/dialogue.hpp"

#include "travel/act_rules.hpp"
#include "travel/layout.hpp"

namespace dialgym::travel {

Dialogue::Dialogue(const Task& task) : DialogueBase(task), tracker_(task.database), supplied_tracker_(task.database) {}

void Dialogue::reset_system(std::uint64_t /*seed*/) { tracker_ = Tracker(task().database); }

void Dialogue::track_turn(const Act& system_act, std::span<const Hypothesis> nbest) {
  tracker_.update(system_act, nbest);
}

bool Dialogue::is_action_allowed(std::size_t action) const {
  return is_allowed(summary_actions[action], get_acting_tracker());
}

void Dialogue::execute_action(std::size_t action, Act& act) {
  execute(summary_actions[action], get_acting_tracker(), task().database, act);
}

std::int32_t Dialogue::execute_expert(Act& act) {
  const SummaryAction action = select_expert_action(get_acting_tracker());
  execute(action, get_acting_tracker(), task().database, act);
  return get_action_index(action);
}

void Dialogue::write_view(View view) const {
  const Tracker& tracker = get_acting_tracker();
  write_observation(tracker, tracker_, turn_count(), view.observation);
  for (std::size_t action = 0; action < summary_actions.size(); ++action) {
    view.mask[action] = is_allowed(summary_actions[action], tracker) ? 1 : 0;
  }
}

void Dialogue::apply_belief(View view) {
  supplied_tracker_ = read_supplied_belief(view.observation, tracker_);
  write_view(view);
}

void Dialogue::check_act(Act& act) const { check_system_act(act, task().database, tracker_.bookings(), false); }

std::int32_t Dialogue::find_nearest_action(const Act& act) const {
  return get_action_index(find_nearest_summary_action(act));
}

std::int32_t Dialogue::find_observation_entry(Item item) const { return find_entry(item, tracker_); }

}  // namespace dialgym::travel
