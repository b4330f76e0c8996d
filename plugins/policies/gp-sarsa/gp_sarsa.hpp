// GP-SARSA (Engel, Mannor and Meir 2005; Gašić and Young 2014). The action kernel is 1 for equal actions and
// otherwise 0, so the posterior is a Bayesian linear regression on the state kernel's basis for each action.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <Eigen/Core>
#include <dialgym/policy.hpp>

#include "kernel.hpp"
#include "linear-values/action_regressions.hpp"
#include "linear-values/action_values.hpp"

namespace dialgym::gp {

class GpSarsa final : public LearningPolicy {
 public:
  struct Normal {
    double mean;
    double variance;
  };

  static About about();
  explicit GpSarsa(const Setup& setup);

  void act(const PolicyBatch& batch) const override;
  std::size_t dialogues_per_update() const override { return update_every_; }
  void observe(const Dialogues& dialogues) override;
  void update(Metrics metrics) override;
  void forget() override { model_ = initial_model_; }
  void save(Writer& writer) const override;
  void load(Reader& reader) override;

  Normal get_posterior(std::span<const float> features, std::size_t action) const;

 private:
  struct Model {
    Kernel kernel;
    linear::ActionRegressions regressions;
    Eigen::MatrixXd moments;
    linear::ActionValues means;
    std::uint64_t episode_count = 0;
    double latest_weight = 1;
    // Observed, and not yet in the posterior.
    linear::ReplayBuffer pending{};
    std::vector<double> pending_weights{};  // One for each episode.
  };

  static Model make_model(const Setup& setup);
  double get_recency_weight() const;
  double compute_variance(std::size_t action, linear::BasisRow state, double residual) const;
  std::vector<double> compute_weighted_targets() const;
  void add_pending_episodes();
  void solve_posterior();

  std::size_t action_count_;
  std::size_t update_every_;
  linear::ReturnOptions return_options_;
  std::size_t warm_up_;
  bool uses_total_return_;
  double noise_variance_;
  double prior_variance_;
  double recency_;
  double scale_;
  double test_scale_;
  double cooling_;
  std::int32_t zeroed_feature_;  // Or DG_NONE.
  Model model_;
  Model initial_model_;
};

}  // namespace dialgym::gp
