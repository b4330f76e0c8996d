// Least-squares policy iteration (Lagoudakis and Parr 2003), with a block of basis functions for each action.
//
// LSTDQ's system is Φᵀ(Φ − γΦ′)w = Φᵀr. Its part ΦᵀΦ is block diagonal, so it is solved by the splitting
// w ← (ΦᵀΦ + ridge)⁻¹ Φᵀ(r + γΦ′w): one small factorisation for each action, and a pass over the buffer for each
// sweep. Each sweep recomputes Φ′ from the greedy allowed actions, so its fixed points are those of LSPI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <dialgym/policy.hpp>

#include "linear-values/action_regressions.hpp"
#include "linear-values/action_values.hpp"
#include "linear-values/feature_basis.hpp"
#include "rl/warm_up.hpp"

namespace dialgym::lspi {

class Lspi final : public LearningPolicy {
 public:
  static About about();
  explicit Lspi(const Setup& setup);

  void act(const PolicyBatch& batch) const override;
  std::size_t dialogues_per_update() const override { return update_every_; }
  void observe(const Dialogues& dialogues) override;
  void update(Metrics metrics) override;
  void forget() override { model_ = initial_model_; }
  void save(Writer& writer) const override;
  void load(Reader& reader) override;

  std::vector<float> get_q_values(std::span<const float> features) const;

 private:
  // Of the Monte Carlo returns of the oldest `episode_count` episodes. It is a cache, and is not saved.
  struct ReturnRange {
    double cost_scale = 1;
    std::size_t episode_count = 0;
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();
  };

  struct Model {
    linear::FeatureBasis basis;
    linear::ActionRegressions regressions;
    linear::ActionValues values;
    rl::WarmUp warm_up;
    linear::ReplayBuffer buffer{};
    // The oldest part of the buffer, which the Gram matrices include.
    std::size_t fitted_episode_count = 0;
    std::size_t fitted_step_count = 0;
    ReturnRange return_range{};
  };

  static Model make_model(const Setup& setup);
  double get_epsilon() const;
  void evict_oldest_quarter();
  bool is_sweep_due(std::size_t new_episode_count) const;
  void update_return_range(const linear::ReturnOptions& monte_carlo);
  Eigen::MatrixXd compute_return_moments(const linear::ReturnOptions& options) const;
  double fit_weights(const Eigen::MatrixXd& moments);

  std::size_t action_count_;
  std::size_t update_every_;
  std::size_t capacity_;
  std::size_t sweeps_;
  double tolerance_;
  linear::ReturnOptions return_options_;
  double ridge_;
  double epsilon_;
  double final_epsilon_;
  double half_life_;
  std::vector<double> kind_log_prior_;
  Model initial_model_;
  Model model_;
};

}  // namespace dialgym::lspi
