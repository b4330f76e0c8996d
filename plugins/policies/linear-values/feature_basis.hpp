// From an encoder's features to the few basis functions that a linear model of them needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <Eigen/Core>
#include <dialgym/bytes.hpp>
#include <dialgym/spec.hpp>

#include "basis_row.hpp"

namespace dialgym::linear {

// A feature becomes a basis function once it accounts for more than the fraction `threshold` of the squared norms of
// all rows so far. Most features of a belief never do, which keeps the matrices small. Indices never change.
//
// If `normalised`, function 0 is the constant 1, features are centred on the first row, and the prior divides them by
// the rows' root mean square norm. The model is then invariant to their offset and scale, and flags that seldom change
// are sparse. A feature with an outlying range is scaled down, so that it does not dominate, and the second entry of a
// distribution over two categories is excluded as collinear.
class FeatureBasis {
 public:
  static constexpr std::size_t max_size = 4096;

  FeatureBasis(const Layout& features, bool normalised, double threshold);

  std::size_t size() const { return constant_count() + selected_.size(); }
  void extend(std::span<const float> rows);
  void expand(std::span<const float> features, BasisBuffer& out) const;

  // The precision of each function's weight, under the prior whose covariance is the linear kernel.
  Eigen::VectorXd get_prior_precisions() const;
  // The part of the kernel's k(x, x) that the basis leaves out.
  double compute_residual(std::span<const float> features) const;

  void save(Writer& writer) const;
  void load(Reader& reader);

 private:
  std::size_t constant_count() const { return normalised_ ? 1 : 0; }
  void update_prior_variances();
  auto center(std::span<const float> features) const {
    return (Eigen::Map<const Eigen::ArrayXf>(features.data(), origin_.size()) - origin_) * is_candidate_;
  }

  bool normalised_;
  double threshold_;
  Eigen::ArrayXf is_candidate_;  // 0 for an excluded feature, otherwise 1.
  Eigen::ArrayXf origin_;
  Eigen::ArrayXf ranges_;  // The maximum distances from the origin.
  Eigen::ArrayXd sums_of_squares_;
  Eigen::ArrayXf prior_variances_;
  Eigen::ArrayXf is_unselected_;  // 0 for a selected feature, otherwise 1.
  std::uint64_t row_count_ = 0;
  std::vector<std::uint32_t> selected_;
};

}  // namespace dialgym::linear
