#include "rollout_collector.hpp"

#include <algorithm>

namespace dialgym::host {

RolloutCollector::RolloutCollector(const Task& task)
    : envs_(task, env_count), storage_(task.spec(), env_count), turns_(env_count) {}

void RolloutCollector::collect_rollouts(ActionSource& source, DialogueRange range, std::vector<DialogueRecord>& records,
                                        TrajectoryBuffer& buffer) {
  collect_rollouts(source, range, records, std::bind_front(&TrajectoryBuffer::add_dialogue, &buffer),
                   buffer.get_optional_columns());
}

void RolloutCollector::collect_rollouts(ActionSource& source, DialogueRange range, std::vector<DialogueRecord>& records,
                                        const DialogueSink& sink, OptionalColumns columns) {
  for (std::size_t begin = range.begin; begin < range.end; begin += env_count) {
    simulate_block(source, {range.run_seed, range.split, begin, std::min(range.end, begin + env_count)},
                   sink ? std::optional(columns) : std::nullopt);
    output_block(records, sink);
  }
}

void RolloutCollector::simulate_block(ActionSource& source, DialogueRange block,
                                      std::optional<OptionalColumns> columns) {
  block_size_ = block.end - block.begin;
  reset_envs(source, block);
  while (!running_.empty()) {
    actions_.resize(running_.size());
    source.select_actions({&envs_, &storage_.buffers(), running_, block.split == Split::training}, actions_);
    if (columns) store_inputs(source, *columns);
    commands_.resize(running_.size());
    for (std::size_t index = 0; index < running_.size(); ++index) commands_[index] = {running_[index], actions_[index]};
    envs_.step(commands_, storage_.buffers());
    if (columns) store_outcomes();
    std::erase_if(running_, [&](std::size_t env_index) { return !envs_[env_index].running(); });
  }
}

void RolloutCollector::output_block(std::vector<DialogueRecord>& records, const DialogueSink& sink) const {
  for (std::size_t env_index = 0; env_index < block_size_; ++env_index) {
    records.push_back(envs_[env_index].record());
    if (sink) sink(turns_[env_index], envs_[env_index]);
  }
}

void RolloutCollector::reset_envs(ActionSource& source, DialogueRange block) {
  running_.clear();
  commands_.clear();
  for (std::size_t dialogue = block.begin; dialogue < block.end; ++dialogue) {
    const std::size_t env_index = dialogue - block.begin;
    commands_.push_back({env_index, Reset{get_dialogue_seed(block.run_seed, block.split, dialogue)}});
    source.begin(env_index, dialogue, get_decision_seed(block.run_seed, block.split, dialogue));
    turns_[env_index].clear();
    running_.push_back(env_index);
  }
  envs_.step(commands_, storage_.buffers());
}

void RolloutCollector::store_inputs(const ActionSource& source, OptionalColumns columns) {
  const Rows<const float> features = source.get_features();
  for (std::size_t index = 0; index < running_.size(); ++index) {
    const std::size_t env_index = running_[index];
    const EnvInstance& instance = envs_[env_index];
    Transitions& turns = turns_[env_index];
    turns.observations.add_row(row(storage_.buffers().observations, env_index));
    if (columns.heard_acts) turns.heard.add(instance.heard());
    if (columns.features && !features.empty()) turns.features.append_range(row(features, index));
    turns.masks.append_range(instance.mask());
    turns.previous_actions.push_back(instance.previous_action());
  }
}

void RolloutCollector::store_outcomes() {
  for (std::size_t index = 0; index < running_.size(); ++index) {
    const std::size_t env_index = running_[index];
    Transitions& turns = turns_[env_index];
    const auto* chosen = std::get_if<std::int32_t>(&actions_[index]);
    turns.actions.push_back(envs_[env_index].previous_action());
    turns.policy_actions.push_back(chosen != nullptr && *chosen >= 0 ? *chosen : turns.actions.back());
    turns.rewards.push_back(storage_.buffers().rewards[env_index]);
  }
}

}  // namespace dialgym::host
