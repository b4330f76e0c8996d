#include "intervals.hpp"

#include <algorithm>
#include <cmath>

#include <boost/math/distributions/students_t.hpp>

namespace dialgym::host {

double get_critical_t(std::size_t degrees_of_freedom, double significance_level) {
  namespace policies = boost::math::policies;
  const boost::math::students_t_distribution<double, policies::policy<policies::promote_double<false>>> distribution(
      static_cast<double>(degrees_of_freedom));
  return -quantile(distribution, significance_level / 2);
}

Interval compute_wilson_interval(double proportion, std::size_t trial_count) {
  const double share = std::clamp(proportion, 0.0, 1.0);  // A mean may be outside by a rounding error.
  const double prior = normal_quantile_975 * normal_quantile_975 / static_cast<double>(trial_count);
  const double centre = (share + (prior / 2)) / (1 + prior);
  const double half_width = std::sqrt((prior * share * (1 - share)) + (prior * prior / 4)) / (1 + prior);
  return {std::clamp(centre - half_width, 0.0, share), std::clamp(centre + half_width, share, 1.0)};
}

}  // namespace dialgym::host
