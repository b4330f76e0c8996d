#include "action_values.hpp"

#include <algorithm>
#include <stdexcept>

#include "rl/action_selection.hpp"
#include "rl/returns.hpp"

namespace dialgym::linear {
namespace {

// The sums of this many actions stay in registers.
constexpr Eigen::Index tile_size = 16;
using Tile = Eigen::Array<float, tile_size, 1>;

}  // namespace

ActionValues::ActionValues(const Eigen::MatrixXd& weights) : action_count_(weights.cols()) {
  weights_.setZero(weights.rows(), (action_count_ + tile_size - 1) / tile_size * tile_size);
  weights_.leftCols(action_count_) = weights.cast<float>();
  if (!weights_.allFinite()) throw std::runtime_error("the action values are not finite");
}

void ActionValues::resize_basis(std::size_t basis_size) {
  weights_.conservativeResizeLike(decltype(weights_)::Zero(static_cast<Eigen::Index>(basis_size), weights_.cols()));
}

void ActionValues::evaluate(const BasisRow& row, std::span<float> values) const {
  for (Eigen::Index first = 0; first < weights_.cols(); first += tile_size) {
    Tile sums = Tile::Zero();
    for (std::size_t entry = 0; entry < row.indices.size(); ++entry) {
      sums += row.values[entry] * Tile::Map(&weights_(row.indices[entry], first));
    }
    Tile::Map(values.data() + first) = sums;
  }
}

void write_lambda_returns(const Episode& episode, const ActionValues& values, const ReturnOptions options,
                          std::span<float> q_values, std::span<double> returns) {
  const auto get_reward = [&](std::size_t step) { return rl::scale_cost(episode.rewards, step, options.cost_scale); };
  rl::compute_returns(episode.size(), options.discount, get_reward, [&](std::size_t step, double step_return) {
    returns[step] = step_return;
    if (step == 0 || options.lambda == 1) return step_return;
    values.evaluate(episode.get_row(step), q_values);
    const float estimate =
        options.greedy ? rl::find_max_value(q_values, episode.get_mask(step)) : q_values[episode.actions[step]];
    return (options.lambda * step_return) +
           ((1 - options.lambda) * std::clamp(estimate, options.min_value, options.max_value));
  });
}

std::vector<double> compute_lambda_returns(const ReplayBuffer& buffer, const ActionValues& values,
                                           const ReturnOptions& options) {
  std::vector<double> returns(buffer.step_count());
  std::vector<float> q_values = values.make_buffer();
  for (std::size_t first = 0; const Episode& episode : buffer) {
    write_lambda_returns(episode, values, options, q_values, std::span(returns).subspan(first));
    first += episode.size();
  }
  return returns;
}

}  // namespace dialgym::linear
