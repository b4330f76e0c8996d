#include "inference_pipeline.hpp"

#include <string_view>

namespace dialgym::host {
namespace {

constexpr std::int32_t unwritten = DG_ACTION_ACT_TAG + 1;
constexpr std::string_view waste_hint = "with --set task.on_masked=waste that costs a turn";

[[noreturn]] void throw_invalid_action(const Plugin& policy, const TaskSpec& task, std::int32_t action) {
  if (action == unwritten) policy.throw_contract_error("wrote no action");
  if (action < 0 || action >= std::ssize(task.actions)) {
    policy.throw_contract_error(
        format_text("chose the action {}, and {} has 0 to {}", action, task.id, task.actions.size() - 1));
  }
  policy.throw_contract_error(format_text("chose {}, which the mask forbids; {}",
                                          task.actions[static_cast<std::size_t>(action)].name, waste_hint));
}

}  // namespace

InferencePipeline::InferencePipeline(const Encoder& encoder, const Agent& agent, std::size_t env_count)
    : agent_(&agent),
      runs_encoder_(agent.reads_features() || encoder.tracks()),
      batch_encoder_(encoder, env_count),
      memory_(env_count, agent.memory_width()),
      decision_seeds_(env_count) {}

void InferencePipeline::begin(std::size_t env_index, std::size_t /*dialogue*/, std::uint64_t decision_seed) {
  batch_encoder_.begin(env_index);
  memory_.clear(env_index);
  decision_seeds_[env_index] = decision_seed;
}

void InferencePipeline::select_actions(const PendingTurns& turns, std::span<ActionView> actions) {
  const Plugin& policy = agent_->plugin();
  if (runs_encoder_) {
    for (const std::size_t env_index : turns.env_indexes) {
      batch_encoder_.add(env_index, (*turns.envs)[env_index], turns.buffers->get_view(env_index));
    }
    features_ = batch_encoder_.run();  // An encoder that tracks changes the masks.
  }
  random_keys_.clear();
  masks_.clear();
  previous_actions_.clear();
  turn_acts_.clear();
  for (const std::size_t env_index : turns.env_indexes) {
    const EnvInstance& instance = (*turns.envs)[env_index];
    random_keys_.push_back(get_random_key(decision_seeds_[env_index], instance));
    masks_.insert(masks_.end(), instance.mask().begin(), instance.mask().end());
    previous_actions_.push_back(instance.previous_action());
    if (policy.needs(DG_CHOOSES_ACTS)) turn_acts_.push_back(instance.read_turn_acts());
  }
  chosen_indexes_.assign(actions.size(), unwritten);
  memory_.update_rows(turns.env_indexes, [&](float* memory) {
    agent_->act({sizeof(dg_agent_batch), actions.size(), turns.exploring, features_.data_handle(), masks_.data(),
                 previous_actions_.data(), random_keys_.data(), memory, chosen_indexes_.data(),
                 turn_acts_.empty() ? nullptr : turn_acts_.data(), chosen_actions_.make_sink(policy, chosen_indexes_)});
  });
  for (std::size_t row_index = 0; row_index < actions.size(); ++row_index) {
    const EnvInstance& instance = (*turns.envs)[turns.env_indexes[row_index]];
    actions[row_index] = chosen_actions_[row_index];
    if (const auto* index = std::get_if<std::int32_t>(&actions[row_index])) {
      const bool asks_expert = *index == DG_ACTION_EXPERT && policy.needs(DG_NEEDS_EXPERT);
      if (!asks_expert && !instance.accepts(*index)) throw_invalid_action(policy, instance.task().spec(), *index);
    } else if (const auto error = instance.find_action_error(actions[row_index])) {
      policy.throw_contract_error(format_text("chose an invalid action: {}; {}", *error, waste_hint));
    }
  }
}

}  // namespace dialgym::host
