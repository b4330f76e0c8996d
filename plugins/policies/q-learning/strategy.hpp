// What differs between dqn and hrl: the network's outputs, how they select an action, and their targets.
#pragma once

#include <cstdint>
#include <span>

#include <dialgym/abi/base.h>
#include <dialgym/rows.hpp>

#include "rl/action_selection.hpp"

namespace dialgym::q_learning {

struct Decision {
  std::span<const float> values;
  std::span<const float> extra_features;
  std::span<const std::uint8_t> mask;
  std::int32_t previous_action = DG_NONE;
  std::span<const double> log_prior{};  // Of the actions, for exploration. Empty for a uniform prior.
};

// One replayed episode, with a row for each step. The last step is terminal.
struct EpisodeBatch {
  std::size_t size() const { return actions.size(); }
  std::size_t get_action(std::size_t step) const { return static_cast<std::size_t>(actions[step]); }
  // Double Q-learning: the online network selects the action, and the target network evaluates it.
  Decision get_decision(std::size_t step) const {
    return {row(online_values, step), row(inputs, step).last(extra_feature_count), row(masks, step),
            step == 0 ? std::int32_t{DG_NONE} : actions[step - 1]};
  }
  void set_target(std::size_t step, std::size_t output, double target) const {
    targets[step, output] = static_cast<float>(target);
    weights[step, output] = 1;
  }
  // The large-margin loss of DQfD (Hester et al. 2018), as a squared hinge: if the value of `output` is within `margin`
  // of that of `expert_output`, or above it, its target is `margin` below.
  void enforce_margin(std::size_t step, std::size_t output, std::size_t expert_output, double margin) const {
    const double limit = online_values[step, expert_output] - margin;
    if (output != expert_output && online_values[step, output] > limit) set_target(step, output, limit);
  }

  double discount;
  double lambda;
  std::size_t extra_feature_count;
  Rows<const float> inputs;
  Rows<const float> online_values;
  Rows<const float> target_network_values;
  Rows<const std::uint8_t> masks;
  std::span<const std::int32_t> actions;
  std::span<const float> rewards;
  Rows<float> targets, weights;  // Outputs, initially zero.
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  virtual std::size_t value_count() const = 0;
  // Features that the strategy derives for its own use. They are stored with the step, and are inputs of the network.
  virtual std::size_t extra_feature_count() const { return 0; }
  virtual void write_extra_features(std::span<const float> /*features*/, std::span<float> /*extra_features*/) const {}
  virtual std::size_t select_action(const Decision& decision, rl::ActionSampler& sampler) const = 0;
  virtual void compute_targets(const EpisodeBatch& episode) const = 0;
  // For an expert's episode: adds the targets that make its actions the greedy ones.
  virtual void add_margin_targets(const EpisodeBatch& episode, double margin) const = 0;
};

}  // namespace dialgym::q_learning
