// The actor's distribution over the actions that a mask allows, given the network's logits.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <dialgym/actions.hpp>
#include <dialgym/random.hpp>
#include <dialgym/spec.hpp>

namespace dialgym::ppo {

using Logits = std::span<const float>;
using Mask = std::span<const std::uint8_t>;

// An action is a set of indexes in ascending order. On a discrete task it has one member.
class Distribution {
 public:
  struct Evaluation {
    float log_probability = 0;
    float divergence = 0;  // Kullback-Leibler, from the distribution of the reference logits.
  };

  virtual ~Distribution() = default;

  // What each logit decides. A gate is an action without a slot, whose kind is its members' with a suffix.
  virtual std::vector<Action> describe_logits() const = 0;
  // The logits of an untrained actor.
  virtual std::vector<float> get_initial_logits() const = 0;
  // Without `random`, takes the most probable choice at each stage.
  virtual void sample(Logits logits, Mask mask, Random* random, std::vector<std::int32_t>& action) const = 0;
  // Overwrites the gradients of the two results by the logits.
  virtual Evaluation evaluate(Logits logits, Logits reference, Mask mask, ActionSet action,
                              std::span<float> log_probability_gradient,
                              std::span<float> divergence_gradient) const = 0;
};

// For a discrete task, a softmax. For a multi-binary one, the actions with the same kind and subtask form a group. A
// gate opens each group independently, at first with the probability `initial_gate`, and each member of an open group
// is then drawn independently. So a few choices, not hundreds, decide what a turn is about.
std::unique_ptr<Distribution> make_distribution(const TaskSpec& task, double initial_gate);

}  // namespace dialgym::ppo
