#pragma once

#include <span>
#include <vector>

#include "action_source.hpp"
#include "batch_encoder.hpp"
#include "chosen_actions.hpp"
#include "platform/runtime/loader/agent.hpp"

namespace dialgym::host {

// Observation and mask -> encoder -> policy -> action. Besides what was heard, nothing else of an environment reaches
// the plugins.
class InferencePipeline final : public ActionSource {
 public:
  InferencePipeline(const Encoder& encoder, const Agent& agent, std::size_t env_count);

  void begin(std::size_t env_index, std::size_t dialogue, std::uint64_t decision_seed) override;
  // Throws a contract error if the policy chooses an action that its environment does not accept.
  void select_actions(const PendingTurns& turns, std::span<ActionView> actions) override;
  Rows<const float> get_features() const override { return features_; }

 private:
  const Agent* agent_;
  bool runs_encoder_;  // An encoder that tracks matters to a policy that ignores the features too.
  BatchEncoder batch_encoder_;
  RecurrentMemory memory_;
  std::vector<std::uint64_t> decision_seeds_, random_keys_;
  std::vector<std::uint8_t> masks_;
  std::vector<std::int32_t> previous_actions_, chosen_indexes_;
  std::vector<dg_turn_acts> turn_acts_;
  ChosenActions chosen_actions_;
  Rows<const float> features_;
};

}  // namespace dialgym::host
