#include "action_source.hpp"

#include <algorithm>

#include <dialgym/policy.hpp>

namespace dialgym::host {

std::uint64_t get_random_key(std::uint64_t decision_seed, const EnvInstance& instance) {
  return derive_seed(decision_seed, instance.record().actions.size());
}

void RandomActions::begin(std::size_t env_index, std::size_t /*dialogue*/, std::uint64_t decision_seed) {
  decision_seeds_.resize(std::max(decision_seeds_.size(), env_index + 1));
  decision_seeds_[env_index] = decision_seed;
}

void RandomActions::select_actions(const PendingTurns& turns, std::span<ActionView> actions) {
  sets_.clear();
  sets_.reserve(actions.size());  // The actions point into it.
  for (std::size_t index = 0; index < actions.size(); ++index) {
    const EnvInstance& instance = (*turns.envs)[turns.env_indexes[index]];
    Random random(get_random_key(decision_seeds_[turns.env_indexes[index]], instance));
    actions[index] = instance.task().spec().is_multi_binary
                         ? ActionView(sets_.emplace_back(instance.mask(), random).get_indexes())
                         : random_action(instance.mask(), random);
  }
}

void ExpertActions::begin(std::size_t env_index, std::size_t dialogue, std::uint64_t decision_seed) {
  if (pipeline_ != nullptr) pipeline_->begin(env_index, dialogue, decision_seed);
}

void ExpertActions::select_actions(const PendingTurns& turns, std::span<ActionView> actions) {
  if (pipeline_ != nullptr) pipeline_->select_actions(turns, actions);
  std::ranges::fill(actions, std::int32_t{DG_ACTION_EXPERT});
}

Rows<const float> ExpertActions::get_features() const {
  return pipeline_ != nullptr ? pipeline_->get_features() : Rows<const float>();
}

void RecordedActions::begin(std::size_t env_index, std::size_t dialogue, std::uint64_t /*decision_seed*/) {
  cursors_.resize(std::max(cursors_.size(), env_index + 1));
  cursors_[env_index] = {dialogues_[dialogue].begin(), dialogues_[dialogue].end()};
}

void RecordedActions::select_actions(const PendingTurns& turns, std::span<ActionView> actions) {
  for (std::size_t index = 0; index < actions.size(); ++index) {
    auto& [next, end] = cursors_[turns.env_indexes[index]];
    if (next == end || !(*turns.envs)[turns.env_indexes[index]].can_step(*next)) throw_mismatch(turns.envs->task());
    actions[index] = *next++;
  }
}

void RecordedActions::throw_mismatch(const Task& task) {
  task.plugin().throw_contract_error("gave another dialogue for the same seed and actions");
}

}  // namespace dialgym::host
