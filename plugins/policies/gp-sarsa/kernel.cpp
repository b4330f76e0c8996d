#include "kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linear-values/action_regressions.hpp"
#include "linear-values/as_span.hpp"

namespace dialgym::gp {
namespace {

float compute_squared_norm(linear::BasisRow row) {
  return Eigen::VectorXf::Map(row.values.data(), std::ssize(row.values)).squaredNorm();
}

}  // namespace

Kernel::Kernel(const Setup& setup)
    : features_(setup.input, setup.settings.flag("normalise"), setup.settings.real("nu")),
      width_(setup.input.width),
      gaussian_(setup.settings.text("kernel") == "gaussian"),
      length_scale_(static_cast<float>(setup.settings.real("length_scale"))),
      novelty_(static_cast<float>(setup.settings.real("novelty"))) {
  const Eigen::Index capacity = gaussian_ ? setup.settings.integer("dictionary") : 0;
  linear::check_regression_memory(static_cast<std::size_t>(capacity), setup.task.actions.size(),
                                  format_text("policy.dictionary={}", capacity));
  points_.setZero(capacity, static_cast<Eigen::Index>(features_.size()));
  squared_norms_.setZero(capacity);
  factor_.setZero(capacity, capacity);
}

void Kernel::extend(std::span<const float> rows) {
  features_.extend(rows);
  points_.conservativeResizeLike(Eigen::MatrixXf::Zero(points_.rows(), static_cast<Eigen::Index>(features_.size())));
  linear::BasisBuffer state;
  for (; !rows.empty() && point_count_ < points_.rows(); rows = rows.subspan(width_)) {
    features_.expand(rows.first(width_), state);
    add_point_if_novel(state.row());
  }
}

// The test of approximate linear dependence (Engel, Mannor and Meir 2005).
void Kernel::add_point_if_novel(linear::BasisRow state) {
  const Eigen::VectorXf functions = evaluate_dictionary(state);
  const float residual_variance = 1 - functions.squaredNorm();
  if (residual_variance <= novelty_) return;
  for (std::size_t entry = 0; entry < state.indices.size(); ++entry) {
    points_(point_count_, state.indices[entry]) = state.values[entry];
  }
  squared_norms_[point_count_] = compute_squared_norm(state);
  factor_.row(point_count_).head(point_count_) = functions;
  factor_(point_count_, point_count_) = std::sqrt(residual_variance);
  ++point_count_;
}

Eigen::VectorXf Kernel::evaluate_dictionary(linear::BasisRow state) const {
  Eigen::VectorXf distances = squared_norms_.head(point_count_).array() + compute_squared_norm(state);
  for (std::size_t entry = 0; entry < state.indices.size(); ++entry) {
    distances -= 2 * state.values[entry] * points_.col(state.indices[entry]).head(point_count_);
  }
  // The lower bound keeps distant points from producing subnormal numbers, which are slow.
  constexpr float min_exponent = -30;
  Eigen::VectorXf functions = (distances.array() / (-2 * length_scale_ * length_scale_)).min(0).max(min_exponent).exp();
  factor_.topLeftCorner(point_count_, point_count_).triangularView<Eigen::Lower>().solveInPlace(functions);
  return functions;
}

void Kernel::expand(std::span<const float> features, linear::BasisBuffer& out) const {
  features_.expand(features, out);
  if (!gaussian_) return;
  const Eigen::VectorXf functions = evaluate_dictionary(out.row());
  out.values.assign(functions.begin(), functions.end());
  out.indices.resize(size());
  std::ranges::iota(out.indices, std::uint16_t{0});
}

Eigen::VectorXd Kernel::get_prior_precisions() const {
  return gaussian_ ? Eigen::VectorXd::Ones(point_count_) : features_.get_prior_precisions();
}

double Kernel::compute_residual(std::span<const float> features, linear::BasisRow expanded) const {
  return gaussian_ ? std::max(0.0F, 1 - compute_squared_norm(expanded)) : features_.compute_residual(features);
}

void Kernel::save(Writer& writer) const {
  features_.save(writer);
  writer.value(point_count_);
  writer.array(linear::as_span(points_));
  writer.array(linear::as_span(squared_norms_));
  writer.array(linear::as_span(factor_));
}

void Kernel::load(Reader& reader) {
  features_.load(reader);
  point_count_ = reader.value<Eigen::Index>();
  if (point_count_ < 0 || point_count_ > points_.rows()) {
    throw BadInput("the saved state is damaged: the dictionary has {} points; expected 0 to {}", point_count_,
                   points_.rows());
  }
  points_.resize(points_.rows(), static_cast<Eigen::Index>(features_.size()));
  reader.array_into(linear::as_span(points_));
  reader.array_into(linear::as_span(squared_norms_));
  reader.array_into(linear::as_span(factor_));
}

}  // namespace dialgym::gp
