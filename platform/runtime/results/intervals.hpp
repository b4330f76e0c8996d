// The parts of confidence intervals that results and reports share.
#pragma once

#include <cstddef>

namespace dialgym::host {

struct Interval {
  double low = 0, high = 0;
};

inline constexpr double normal_quantile_975 = 1.959963984540054;

// The |t| above which a two-sided test rejects at this significance level.
double get_critical_t(std::size_t degrees_of_freedom, double significance_level);

// At 95%. Unlike a t interval, it stays within [0, 1] and does not shrink to a point when every trial succeeds.
Interval compute_wilson_interval(double proportion, std::size_t trial_count);

}  // namespace dialgym::host
