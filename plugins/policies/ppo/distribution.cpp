#include "distribution.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include <Eigen/Core>

#include "rl/action_selection.hpp"

namespace dialgym::ppo {
namespace {

using Array = Eigen::ArrayXf;

constexpr float max_exponent = 30;  // Keeps products of probabilities from becoming subnormal, which is slow.

// A copy, so that rounding does not depend on the address of `values`.
Array copy_to_array(std::span<const float> values) { return Array::Map(values.data(), std::ssize(values)); }

// Returns the logarithm of the normalising sum.
float write_softmax(Logits logits, Mask mask, std::span<float> probabilities) {
  const float max_logit = rl::find_max_value(logits, mask);
  float sum = 0;
  for (std::size_t index = 0; index < logits.size(); ++index) {
    probabilities[index] = mask[index] != 0 ? std::exp(logits[index] - max_logit) : 0;
    sum += probabilities[index];
  }
  for (float& probability : probabilities) probability /= sum;
  return max_logit + std::log(sum);
}

// Independent Bernoulli variables.
struct Bernoullis {
  explicit Bernoullis(Logits values) : logits(copy_to_array(values)) {
    const Array exponentials = (-logits.abs().min(max_exponent)).exp();
    log_off = -(logits.max(0.0F) + (1 + exponentials).log());
    on = (logits > 0).select(1.0F, exponentials) / (1 + exponentials);
  }

  Array logits;
  Array log_off;  // log(1 - p)
  Array on;       // p
};

class Categorical final : public Distribution {
 public:
  explicit Categorical(const TaskSpec& task) : actions_(task.actions), action_count_(actions_.size()) {}

  std::vector<Action> describe_logits() const override { return actions_; }
  std::vector<float> get_initial_logits() const override { return std::vector<float>(action_count_); }

  void sample(Logits logits, Mask mask, Random* random, std::vector<std::int32_t>& action) const override {
    const auto is_allowed = [&](std::size_t index) { return mask[index] != 0; };
    const auto get_score = [&](std::size_t index) {
      return logits[index] + (random == nullptr ? 0 : rl::sample_gumbel(*random));
    };
    action.assign(1, static_cast<std::int32_t>(rl::find_argmax(action_count_, is_allowed, get_score)));
  }

  Evaluation evaluate(Logits logits, Logits reference, Mask mask, ActionSet action,
                      std::span<float> log_probability_gradient, std::span<float> divergence_gradient) const override {
    const float log_sum = write_softmax(logits, mask, log_probability_gradient);
    const float reference_log_sum = write_softmax(reference, mask, divergence_gradient);
    float mean_difference = 0;
    for (std::size_t index = 0; index < action_count_; ++index)
      mean_difference += log_probability_gradient[index] * (logits[index] - reference[index]);
    for (std::size_t index = 0; index < action_count_; ++index) {
      const float probability = log_probability_gradient[index];
      log_probability_gradient[index] = -probability;
      divergence_gradient[index] = probability * (logits[index] - reference[index] - mean_difference);
    }
    const auto chosen = static_cast<std::size_t>(action.front());
    log_probability_gradient[chosen] += 1;
    return {logits[chosen] - log_sum, mean_difference - log_sum + reference_log_sum};
  }

 private:
  std::vector<Action> actions_;
  std::size_t action_count_;
};

// The logits are the actions', then the gates'.
class GatedBernoulli final : public Distribution {
 public:
  GatedBernoulli(const TaskSpec& task, double initial_gate)
      : logit_descriptions_(task.actions),
        action_count_(task.actions.size()),
        initial_gate_logit_(static_cast<float>(std::log(initial_gate / (1 - initial_gate)))) {
    std::map<std::pair<std::int32_t, std::string>, std::vector<std::size_t>> groups;
    for (std::size_t index = 0; index < action_count_; ++index) {
      groups[{task.actions[index].subtask, task.actions[index].kind}].push_back(index);
    }
    for (auto& [key, members] : groups) {
      groups_.push_back(std::move(members));
      logit_descriptions_.push_back({"", key.second + " gate", DG_NONE, key.first});
    }
  }

  std::vector<Action> describe_logits() const override { return logit_descriptions_; }
  std::vector<float> get_initial_logits() const override {
    std::vector<float> logits(action_count_);
    logits.resize(action_count_ + groups_.size(), initial_gate_logit_);
    return logits;
  }

  void sample(Logits logits, Mask mask, Random* random, std::vector<std::int32_t>& action) const override {
    const auto draw = [&](float logit) {
      return random == nullptr ? logit > 0 : random->chance(1 / (1 + std::exp(-logit)));
    };
    action.clear();
    for (std::size_t gate = action_count_; const std::vector<std::size_t>& members : groups_) {
      if (!draw(logits[gate++])) continue;
      for (const std::size_t member : members) {
        if (mask[member] != 0 && draw(logits[member])) action.push_back(static_cast<std::int32_t>(member));
      }
    }
    std::ranges::sort(action);
  }

  // The divergence is that of the gates and of the open groups' members, including the gates that the action hides.
  Evaluation evaluate(Logits logits, Logits reference_logits, Mask mask, ActionSet action,
                      std::span<float> log_probability_gradient, std::span<float> divergence_gradient) const override {
    const auto [scores, log_off, on] = Bernoullis(logits);
    const Bernoullis reference(reference_logits);
    const auto member_count = static_cast<Eigen::Index>(action_count_);
    Array allowed = Array::Ones(scores.size());
    allowed.head(member_count) = Eigen::ArrayX<std::uint8_t>::Map(mask.data(), member_count).cast<float>();
    Array chosen = Array::Zero(scores.size());
    for (const std::int32_t member : action) chosen[member] = 1;
    const Array log_likelihoods = allowed * (log_off + (chosen * scores));
    const Array divergences = allowed * ((on * (scores - reference.logits)) + log_off - reference.log_off);

    // For each group: the log-likelihood of its members, their divergence, and the number chosen.
    const auto group_count = std::ssize(groups_);
    Array log_open(group_count);
    Array member_divergences(group_count);
    Array chosen_counts(group_count);
    for (Eigen::Index group = 0; const std::vector<std::size_t>& members : groups_) {
      float log_likelihood = 0;
      float divergence = 0;
      float chosen_count = 0;
      for (const std::size_t member : members) {
        const auto index = static_cast<Eigen::Index>(member);
        log_likelihood += log_likelihoods[index];
        divergence += divergences[index];
        chosen_count += chosen[index];
      }
      log_open[group] = log_likelihood;
      member_divergences[group] = divergence;
      chosen_counts[group++] = chosen_count;
    }
    const auto gate_on = on.tail(group_count);
    const auto log_closed = log_off.tail(group_count);
    log_open += scores.tail(group_count) + log_closed;  // Of an open gate and these members.
    // An empty group has two explanations: a closed gate, or an open one and no member.
    const Array log_empty =
        log_open.max(log_closed) + (1 + (-(log_open - log_closed).abs().min(max_exponent)).exp()).log();
    const Array log_probabilities = (chosen_counts == 0).select(log_empty, log_open);
    const Array posterior_open = (log_open - log_probabilities).max(-max_exponent).exp();

    const Array residuals = allowed * (chosen - on);
    const Array slopes = allowed * (scores - reference.logits) * on * (1 - on);
    for (Eigen::Index group = 0; const std::vector<std::size_t>& members : groups_) {
      const Eigen::Index gate = member_count + group;
      for (const std::size_t member : members) {
        const auto index = static_cast<Eigen::Index>(member);
        log_probability_gradient[member] = posterior_open[group] * residuals[index];
        divergence_gradient[member] = on[gate] * slopes[index];
      }
      log_probability_gradient[static_cast<std::size_t>(gate)] = posterior_open[group] - on[gate];
      divergence_gradient[static_cast<std::size_t>(gate)] =
          slopes[gate] + (on[gate] * (1 - on[gate]) * member_divergences[group]);
      ++group;
    }
    return {log_probabilities.sum(), (divergences.tail(group_count) + (gate_on * member_divergences)).sum()};
  }

 private:
  std::vector<Action> logit_descriptions_;
  std::size_t action_count_;
  float initial_gate_logit_;
  std::vector<std::vector<std::size_t>> groups_;
};

}  // namespace

std::unique_ptr<Distribution> make_distribution(const TaskSpec& task, double initial_gate) {
  if (task.is_multi_binary) return std::make_unique<GatedBernoulli>(task, initial_gate);
  return std::make_unique<Categorical>(task);
}

}  // namespace dialgym::ppo
