// Q(s, a) as a weighted sum of basis functions, with a block of weights for each action.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include <Eigen/Core>

#include "basis_row.hpp"

namespace dialgym::linear {

class ActionValues {
 public:
  // A row for each basis function, a column for each action.
  explicit ActionValues(const Eigen::MatrixXd& weights);

  Eigen::MatrixXd weights() const { return weights_.leftCols(action_count_).cast<double>(); }
  // New basis functions get the weight 0.
  void resize_basis(std::size_t basis_size);

  // An output buffer for evaluate: an entry for each action, then SIMD padding.
  std::vector<float> make_buffer() const { return std::vector<float>(static_cast<std::size_t>(weights_.cols())); }
  // By reference, since a copy of `row` on the stack stalls on store forwarding.
  void evaluate(const BasisRow& row, std::span<float> values) const;

 private:
  Eigen::Index action_count_;
  Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> weights_;
};

struct ReturnOptions {
  double discount = 1;
  double lambda = 1;    // 0 bootstraps from the next step's Q; 1 gives Monte Carlo returns.
  bool greedy = false;  // Bootstrap from the maximum over allowed actions (Q-learning), not the action taken (SARSA).
  float min_value = -std::numeric_limits<float>::infinity();  // Bootstrapped values are clamped to this range.
  float max_value = std::numeric_limits<float>::infinity();
  double cost_scale = 1;  // See rl::WarmUp.
};

// Writes the λ-return of each step of `episode`. `q_values` is from ActionValues::make_buffer, unless λ is 1.
void write_lambda_returns(const Episode& episode, const ActionValues& values, ReturnOptions options,
                          std::span<float> q_values, std::span<double> returns);

// The λ-return of each step in the buffer, in order.
std::vector<double> compute_lambda_returns(const ReplayBuffer& buffer, const ActionValues& values,
                                           const ReturnOptions& options);

}  // namespace dialgym::linear
