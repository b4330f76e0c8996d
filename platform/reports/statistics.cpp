#include "statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

namespace dialgym::host::reports {

MeanEstimate estimate_mean(const SeedScores& scores) {
  const auto task_count = static_cast<double>(scores.size());
  MeanEstimate estimate{.degrees_of_freedom = std::numeric_limits<std::size_t>::max()};
  std::map<std::uint64_t, double> seed_residuals;  // A single task needs no sum over tasks.
  double variance = 0;
  for (const std::vector<SeedScore>& task : scores) {
    const auto seed_count = static_cast<double>(task.size());
    double mean = 0;
    for (const SeedScore& score : task) mean += score.value;
    mean /= seed_count;
    estimate.value += mean / task_count;
    estimate.degrees_of_freedom = std::min(estimate.degrees_of_freedom, task.size() - 1);
    if (estimate.degrees_of_freedom == 0) continue;
    const double weight = 1 / (task_count * std::sqrt(seed_count * (seed_count - 1)));
    for (const SeedScore& score : task) {
      const double residual = weight * (score.value - mean);
      if (scores.size() == 1) {
        variance += residual * residual;
      } else {
        seed_residuals[score.seed] += residual;
      }
    }
  }
  for (const auto& [seed, residual] : seed_residuals) variance += residual * residual;
  if (estimate.degrees_of_freedom > 0) estimate.standard_error = std::sqrt(variance);
  return estimate;
}

MeanEstimate estimate_interquartile_mean(const SeedScores& scores) {
  std::vector<double> sorted;
  for (const std::vector<SeedScore>& task : scores) {
    for (const SeedScore& score : task) sorted.push_back(score.value);
  }
  std::ranges::sort(sorted);
  const std::size_t trimmed_count = sorted.size() / 4;
  const auto middle = std::span(sorted).subspan(trimmed_count, sorted.size() - (2 * trimmed_count));
  SeedScores winsorized = scores;
  for (std::vector<SeedScore>& task : winsorized) {
    for (SeedScore& score : task) score.value = std::clamp(score.value, middle.front(), middle.back());
  }
  MeanEstimate estimate = estimate_mean(winsorized);
  estimate.value = compute_mean(middle);
  estimate.standard_error *= static_cast<double>(sorted.size()) / static_cast<double>(middle.size());
  estimate.degrees_of_freedom -= 2 * ((estimate.degrees_of_freedom + 1) / 4);
  return estimate;
}

std::optional<Interval> compute_t_interval(const MeanEstimate& estimate) {
  if (estimate.degrees_of_freedom == 0) return std::nullopt;
  const double half_width = get_critical_t(estimate.degrees_of_freedom, 0.05) * estimate.standard_error;
  return Interval{estimate.value - half_width, estimate.value + half_width};
}

std::optional<Estimate> estimate_probability_of_improvement(const SeedScores& first, const SeedScores& second) {
  double probability_sum = 0;
  std::size_t min_seed_count = std::numeric_limits<std::size_t>::max();
  for (std::size_t task = 0; task < first.size(); ++task) {
    std::vector<double> first_values;
    std::vector<double> second_values;
    for_each_shared_seed(first[task], second[task], [&](std::uint64_t /*seed*/, double left, double right) {
      first_values.push_back(left);
      second_values.push_back(right);
    });
    min_seed_count = std::min(min_seed_count, first_values.size());
    if (min_seed_count < 2) return std::nullopt;
    std::ranges::sort(second_values);
    double wins = 0;
    for (const double value : first_values) {
      const auto ties = std::ranges::equal_range(second_values, value);
      wins += static_cast<double>(ties.begin() - second_values.begin()) + (static_cast<double>(ties.size()) / 2);
    }
    probability_sum += wins / static_cast<double>(first_values.size() * second_values.size());
  }
  // For independent runs, the variance of this statistic is at most that of a proportion over min_seed_count trials.
  const double probability = probability_sum / static_cast<double>(first.size());
  return Estimate{probability, compute_wilson_interval(probability, min_seed_count)};
}

double compute_mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Interval compute_quantile_range(std::vector<double> values, double tail) {
  std::ranges::sort(values);
  const auto get_quantile = [&](double probability) {
    const double position = probability * static_cast<double>(values.size() - 1);
    const auto index = static_cast<std::size_t>(position);
    return std::lerp(values[index], values[std::min(index + 1, values.size() - 1)],
                     position - static_cast<double>(index));
  };
  return {get_quantile(tail), get_quantile(1 - tail)};
}

}  // namespace dialgym::host::reports
