// A state kernel as basis functions with independent weights: k(x, y) ≈ Σ φᵢ(x) φᵢ(y) / precisionᵢ.
#pragma once

#include <cstddef>
#include <span>

#include <Eigen/Core>
#include <dialgym/plugin.hpp>

#include "linear-values/feature_basis.hpp"

namespace dialgym::gp {

// The linear kernel's functions are the features themselves. The Gaussian kernel's are L⁻¹k(x), where k(x) holds
// the kernel of x with each point of a dictionary, and LLᵀ is the dictionary's Gram matrix. A new point adds one
// function and changes no other.
class Kernel {
 public:
  explicit Kernel(const Setup& setup);

  std::size_t size() const { return gaussian_ ? static_cast<std::size_t>(point_count_) : features_.size(); }
  // Extends the basis to cover these rows of features.
  void extend(std::span<const float> rows);
  void expand(std::span<const float> features, linear::BasisBuffer& out) const;

  Eigen::VectorXd get_prior_precisions() const;
  // The part of k(x, x) that the basis leaves out. `expanded` is what expand gave for these features.
  double compute_residual(std::span<const float> features, linear::BasisRow expanded) const;

  void save(Writer& writer) const;
  void load(Reader& reader);

 private:
  Eigen::VectorXf evaluate_dictionary(linear::BasisRow state) const;
  void add_point_if_novel(linear::BasisRow state);

  linear::FeatureBasis features_;
  std::size_t width_;
  bool gaussian_;
  float length_scale_;
  float novelty_;
  Eigen::Index point_count_ = 0;
  Eigen::MatrixXf points_;  // A row for each dictionary point, in terms of `features_`.
  Eigen::VectorXf squared_norms_;
  Eigen::MatrixXf factor_;  // L
};

}  // namespace dialgym::gp
