#include "feature_basis.hpp"

#include <algorithm>
#include <stdexcept>

#include "as_span.hpp"

namespace dialgym::linear {

FeatureBasis::FeatureBasis(const Layout& features, bool normalised, double threshold)
    : normalised_(normalised),
      threshold_(threshold),
      is_candidate_(Eigen::ArrayXf::Ones(static_cast<Eigen::Index>(features.width))),
      origin_(Eigen::ArrayXf::Zero(is_candidate_.size())),
      ranges_(origin_),
      sums_of_squares_(Eigen::ArrayXd::Zero(is_candidate_.size())),
      prior_variances_(is_candidate_),
      is_unselected_(is_candidate_) {
  if (features.width == 0) throw BadInput("the encoder gives no features");
  for (const Group& group : features.groups) {
    const bool is_binary = group.kind == DG_GROUP_CATEGORIES && group.count == 2 && group.none_entry == DG_NONE;
    if (normalised && is_binary) is_candidate_[group.first + 1] = 0;
  }
}

void FeatureBasis::extend(std::span<const float> rows) {
  if (rows.empty()) return;
  const auto width = static_cast<std::size_t>(origin_.size());
  if (normalised_ && row_count_ == 0) std::ranges::copy(rows.first(width), origin_.begin());
  Eigen::ArrayXf sums_of_squares = Eigen::ArrayXf::Zero(origin_.size());
  for (; !rows.empty(); rows = rows.subspan(width), ++row_count_) {
    sums_of_squares += center(rows).square();
    ranges_ = ranges_.max(center(rows).abs());
  }
  if (!sums_of_squares.allFinite()) throw std::runtime_error("the features are too large, or are not numbers");
  sums_of_squares_ += sums_of_squares.cast<double>();
  update_prior_variances();

  const Eigen::ArrayXd contributions = sums_of_squares_ * prior_variances_.cast<double>();
  const double min_contribution = threshold_ * contributions.sum();
  for (std::uint32_t feature = 0; feature < width; ++feature) {
    if (contributions[feature] <= min_contribution || is_unselected_[feature] == 0) continue;
    if (size() == max_size) {
      throw BadInput("more than {} features vary; use a narrower encoder, or raise policy.nu", max_size);
    }
    is_unselected_[feature] = 0;
    selected_.push_back(feature);
  }
}

// A feature with a small range is never scaled up: it may be rounding noise, or its range may still grow.
void FeatureBasis::update_prior_variances() {
  if (!normalised_) return;
  std::vector<float> varying;
  varying.reserve(static_cast<std::size_t>(ranges_.size()));
  std::ranges::copy_if(ranges_, std::back_inserter(varying), [](float range) { return range > 0; });
  if (varying.empty()) return;
  const auto upper_quartile = varying.begin() + (std::ssize(varying) * 3 / 4);
  std::ranges::nth_element(varying, upper_quartile);
  const Eigen::ArrayXd weights = ranges_.max(*upper_quartile).cast<double>().square().inverse();
  const double mean_squared_norm = (sums_of_squares_ * weights).sum() / static_cast<double>(row_count_);
  if (mean_squared_norm > 0) prior_variances_ = (weights / mean_squared_norm).cast<float>();
}

void FeatureBasis::expand(std::span<const float> features, BasisBuffer& out) const {
  out.indices.resize(size());
  out.values.resize(size());
  std::size_t entry_count = constant_count();
  if (normalised_) {
    out.indices[0] = 0;
    out.values[0] = 1;
  }
  auto index = static_cast<std::uint16_t>(constant_count());
  for (const std::uint32_t feature : selected_) {
    const float value = features[feature] - origin_[feature];
    out.indices[entry_count] = index++;
    out.values[entry_count] = value;
    entry_count += value != 0 ? 1 : 0;
  }
  out.indices.resize(entry_count);
  out.values.resize(entry_count);
}

Eigen::VectorXd FeatureBasis::get_prior_precisions() const {
  Eigen::VectorXd precisions = Eigen::VectorXd::Ones(static_cast<Eigen::Index>(size()));
  precisions.tail(std::ssize(selected_)) = prior_variances_(selected_).cast<double>().inverse();
  return precisions;
}

double FeatureBasis::compute_residual(std::span<const float> features) const {
  return (center(features).square() * prior_variances_ * is_unselected_).sum();
}

void FeatureBasis::save(Writer& writer) const {
  writer.array(as_span(origin_));
  writer.array(as_span(ranges_));
  writer.array(as_span(sums_of_squares_));
  writer.value(row_count_);
  writer.array(selected_);
}

void FeatureBasis::load(Reader& reader) {
  reader.array_into(as_span(origin_));
  reader.array_into(as_span(ranges_));
  reader.array_into(as_span(sums_of_squares_));
  row_count_ = reader.value<std::uint64_t>();
  selected_ = reader.array<std::uint32_t>();
  if (size() > max_size ||
      std::ranges::any_of(selected_, [&](Eigen::Index feature) { return feature >= origin_.size(); })) {
    throw BadInput("the saved state is damaged: the basis must select at most {} features, with indices below {}",
                   max_size, origin_.size());
  }
  is_unselected_(selected_) = 0;
  update_prior_variances();
}

}  // namespace dialgym::linear
