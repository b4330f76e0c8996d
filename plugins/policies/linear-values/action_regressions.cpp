#include "action_regressions.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>

#include <Eigen/Cholesky>

#include "as_span.hpp"
#include "memory_limit/memory_limit.hpp"

namespace dialgym::linear {
namespace {

// The sums of this many rows stay in registers.
constexpr Eigen::Index gram_tile_size = 32;
using GramTile = Eigen::Array<float, gram_tile_size, 1>;

constexpr std::size_t rows_per_product = 256;
// Keeps the matrix positive definite with collinear features, however small the ridge is relative to the data.
constexpr double relative_jitter = 1e-12;

}  // namespace

void add_moments(const Episode& episode, std::span<const double> targets, Eigen::MatrixXd& sums) {
  for (std::size_t step = 0; step < episode.size(); ++step) {
    const auto [indices, values] = episode.get_row(step);
    double* const sum = sums.col(episode.actions[step]).data();
    const double target = targets[step];
#pragma GCC unroll 4
    for (std::size_t entry = 0; entry < indices.size(); ++entry) sum[indices[entry]] += target * values[entry];
  }
}

Eigen::MatrixXd compute_moments(const ReplayBuffer& buffer, std::span<const double> targets, std::size_t basis_size,
                                std::size_t action_count) {
  Eigen::MatrixXd sums =
      Eigen::MatrixXd::Zero(static_cast<Eigen::Index>(basis_size), static_cast<Eigen::Index>(action_count));
  for (const Episode& episode : buffer) {
    add_moments(episode, targets, sums);
    targets = targets.subspan(episode.size());
  }
  return sums;
}

void check_regression_memory(std::size_t basis_size, std::size_t action_count, std::string_view options) {
  // Each action, and the pool, has a Gram matrix, its Cholesky factor and the factor's inverse. Half of the first is
  // saved.
  constexpr double bytes_per_element =
      (2 * sizeof(double)) + sizeof(float) + (saved_state_overhead * sizeof(double) / 2);
  check_memory_limit(
      bytes_per_element * std::pow(static_cast<double>(basis_size), 2) * static_cast<double>(action_count + 1),
      format_text("{} basis functions ({}) with {} actions", basis_size, options, action_count));
}

void ActionRegressions::add_episodes(const ReplayBuffer& buffer, std::span<const double> episode_weights,
                                     std::size_t basis_size) {
  struct ScaledRow {
    BasisRow row;
    double scale;
  };
  std::vector<std::vector<ScaledRow>> rows_by_action(blocks_.size());
  for (auto episode = buffer.end() - std::ssize(episode_weights); const double weight : episode_weights) {
    for (std::size_t step = 0; step < episode->size(); ++step) {
      rows_by_action[episode->actions[step]].push_back({episode->get_row(step), std::sqrt(weight)});
    }
    ++episode;
  }

  const auto size = static_cast<Eigen::Index>(basis_size);
  if (size > blocks_.front().gram.rows()) check_regression_memory(basis_size, blocks_.size());
  Eigen::MatrixXd dense;
  for (auto&& [block, rows] : std::views::zip(blocks_, rows_by_action)) {
    if (block.gram.rows() != size) block.gram.conservativeResizeLike(Eigen::MatrixXd::Zero(size, size));
    if (size == 0) continue;
    for (const auto chunk : std::views::chunk(rows, rows_per_product)) {
      dense.setZero(size, std::ssize(chunk));
      for (Eigen::Index column = 0; const auto& [row, scale] : chunk) {
        for (std::size_t entry = 0; entry < row.indices.size(); ++entry) {
          dense(row.indices[entry], column) = scale * row.values[entry];
        }
        ++column;
      }
      block.gram.selfadjointView<Eigen::Lower>().rankUpdate(dense);
      block.is_dirty = true;
    }
  }
}

void ActionRegressions::Block::factorise(const Eigen::VectorXd& penalties) {
  if (gram.size() == 0) gram.setZero(penalties.size(), penalties.size());
  factor = gram;
  factor.diagonal() += penalties + relative_jitter * gram.diagonal();
  if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(factor).info() != Eigen::Success) {
    throw std::runtime_error("a Gram matrix is not positive definite");
  }
  invert_factor();
  is_dirty = false;
}

// Back substitution in X L = I. Eigen's solver would not know that I and X are triangular too.
void ActionRegressions::Block::invert_factor() {
  const Eigen::Index size = factor.rows();
  inverse_factor.setIdentity((size + gram_tile_size - 1) / gram_tile_size * gram_tile_size, size);
  for (Eigen::Index first = 0; first < size; first += gram_tile_size) {
    const Eigen::Index end = std::min(first + gram_tile_size, size);
    for (Eigen::Index column = end - 1; column >= 0; --column) {
      GramTile sums = GramTile::Map(&inverse_factor(first, column));
      for (Eigen::Index inner = end - 1; inner > column; --inner) {
        sums -= static_cast<float>(factor(inner, column)) * GramTile::Map(&inverse_factor(first, inner));
      }
      GramTile::Map(&inverse_factor(first, column)) = sums * static_cast<float>(1 / factor(column, column));
    }
  }
}

Eigen::VectorXd ActionRegressions::Block::solve(Eigen::VectorXd moments) const {
  factor.triangularView<Eigen::Lower>().solveInPlace(moments);
  factor.transpose().triangularView<Eigen::Upper>().solveInPlace(moments);
  return moments;
}

void ActionRegressions::factorise(const Eigen::VectorXd& penalties) {
  const bool same_ridge = std::ranges::equal(penalties, penalties_);
  penalties_ = penalties;
  for (Block& block : blocks_) {
    if (block.is_dirty || !same_ridge) block.factorise(penalties);
  }
  if (!pooled_) return;
  pool_.gram.setZero(penalties.size(), penalties.size());
  for (const Block& block : blocks_) pool_.gram += block.gram;
  pool_.factorise(penalties);
}

Eigen::MatrixXd ActionRegressions::solve(const Eigen::MatrixXd& moments) const {
  Eigen::MatrixXd weights = moments;
  if (pooled_) weights.colwise() += penalties_.cwiseProduct(pool_.solve(moments.rowwise().sum()));
  for (const auto [action, block] : std::views::enumerate(blocks_)) {
    weights.col(action) = block.solve(weights.col(action));
  }
  return weights;
}

double ActionRegressions::compute_leverage(std::size_t action, BasisRow row) const {
  const Eigen::MatrixXf& inverse = blocks_[action].inverse_factor;
  double squared_norm = 0;
  std::size_t entry_count = 0;
  for (Eigen::Index first = 0; first < inverse.rows(); first += gram_tile_size) {
    const auto end = static_cast<std::size_t>(std::min(first + gram_tile_size, inverse.cols()));
    while (entry_count < row.indices.size() && row.indices[entry_count] < end) ++entry_count;
    GramTile sums = GramTile::Zero();
    for (std::size_t entry = 0; entry < entry_count; ++entry) {
      sums += row.values[entry] * GramTile::Map(&inverse(first, row.indices[entry]));
    }
    squared_norm += sums.square().sum();
  }
  return squared_norm;
}

void ActionRegressions::save(Writer& writer) const {
  std::vector<double> triangle;
  for (const Block& block : blocks_) {
    triangle.clear();
    for (Eigen::Index column = 0; column < block.gram.cols(); ++column) {
      triangle.append_range(as_span(block.gram.col(column).tail(block.gram.rows() - column)));
    }
    writer.array(triangle);
  }
}

void ActionRegressions::load(Reader& reader, std::size_t basis_size) {
  const auto size = static_cast<Eigen::Index>(basis_size);
  check_regression_memory(basis_size, blocks_.size());
  std::vector<double> triangle(basis_size * (basis_size + 1) / 2);
  for (Block& block : blocks_) {
    reader.array_into(triangle);
    block = {.gram = Eigen::MatrixXd::Zero(size, size)};
    const double* next = triangle.data();
    for (Eigen::Index column = 0; column < size; next += size - column++) {
      std::copy_n(next, size - column, &block.gram(column, column));
    }
  }
}

}  // namespace dialgym::linear
