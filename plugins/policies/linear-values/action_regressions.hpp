// A ridge regression on the basis functions for each action: the diagonal blocks of one large system.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include <Eigen/Core>
#include <dialgym/bytes.hpp>

#include "basis_row.hpp"

namespace dialgym::linear {

// Σ target · φ over each action's steps: a row for each basis function, a column for each action.
Eigen::MatrixXd compute_moments(const ReplayBuffer& buffer, std::span<const double> targets, std::size_t basis_size,
                                std::size_t action_count);
// Adds the terms of one episode to those sums.
void add_moments(const Episode& episode, std::span<const double> targets, Eigen::MatrixXd& sums);

class ActionRegressions {
 public:
  // If `pooled`, each action's weights shrink toward those of one regression on all steps, and otherwise toward 0.
  ActionRegressions(std::size_t action_count, bool pooled) : blocks_(action_count), pooled_(pooled) {}

  // Adds weight · φφᵀ of each step to its action's Gram matrix, for the buffer's last `episode_weights.size()`
  // episodes.
  void add_episodes(const ReplayBuffer& buffer, std::span<const double> episode_weights, std::size_t basis_size);
  // `penalties` is the ridge's diagonal. Only blocks that have changed are factorised again.
  void factorise(const Eigen::VectorXd& penalties);

  // The weights, laid out as the moments are.
  Eigen::MatrixXd solve(const Eigen::MatrixXd& moments) const;
  // φᵀ (Gram + ridge)⁻¹ φ.
  double compute_leverage(std::size_t action, BasisRow row) const;

  // Only the Gram matrices are saved: call factorise after load.
  void save(Writer& writer) const;
  void load(Reader& reader, std::size_t basis_size);

 private:
  // Lower triangles.
  struct Block {
    Eigen::MatrixXd gram;
    Eigen::MatrixXd factor;
    Eigen::MatrixXf inverse_factor;  // With rows of SIMD padding.
    bool is_dirty = true;

    void factorise(const Eigen::VectorXd& penalties);
    void invert_factor();
    Eigen::VectorXd solve(Eigen::VectorXd moments) const;
  };

  std::vector<Block> blocks_;
  Block pool_;
  bool pooled_;
  Eigen::VectorXd penalties_;
};

// Throws BadInput if regressions of this size would exceed the memory limit. `options` says what decides `basis_size`.
void check_regression_memory(std::size_t basis_size, std::size_t action_count,
                             std::string_view options = "the encoder's features that pass policy.nu");

}  // namespace dialgym::linear
