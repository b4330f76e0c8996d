// Point estimates and confidence intervals over seeds. The point estimates are those of rliable (Agarwal et al. 2021).
// Its bootstrap intervals are too narrow for 2 to 10 seeds, so the intervals here are Student's t and Wilson's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "platform/runtime/results/intervals.hpp"

namespace dialgym::host::reports {

struct SeedScore {
  std::uint64_t seed = 0;
  double value = 0;
};

// For each task, its scores in ascending order of seed. There is at least one task, and each has a score.
using SeedScores = std::vector<std::vector<SeedScore>>;

struct Estimate {
  double value = 0;
  std::optional<Interval> interval{};  // At 95% confidence.
};

// Tasks that share a seed may be correlated, so the standard error is clustered by seed. Where all tasks have the
// same seeds, it is the standard error of the per-seed means over tasks.
struct MeanEstimate {
  double value = 0;
  double standard_error = 0;
  std::size_t degrees_of_freedom = 0;  // 0 if a task has one seed; standard_error is then 0.
};

// The mean of the task means.
MeanEstimate estimate_mean(const SeedScores& scores);
// The mean of all scores but the lowest and highest quarters, with Tukey and McLaughlin's winsorized standard error.
MeanEstimate estimate_interquartile_mean(const SeedScores& scores);

// nullopt with no degrees of freedom.
std::optional<Interval> compute_t_interval(const MeanEstimate& estimate);

// The probability that a run of `first` scores above a run of `second` on a random task; a tie counts half.
// Uses only the seeds that both have, and returns nullopt if a task has fewer than two.
std::optional<Estimate> estimate_probability_of_improvement(const SeedScores& first, const SeedScores& second);

// Calls visit(seed, first_value, second_value) for each seed that both lists have.
void for_each_shared_seed(std::span<const SeedScore> first, std::span<const SeedScore> second, const auto& visit) {
  auto other = second.begin();
  for (const SeedScore& score : first) {
    while (other != second.end() && other->seed < score.seed) ++other;
    if (other == second.end()) return;
    if (other->seed == score.seed) visit(score.seed, score.value, other->value);
  }
}

double compute_mean(std::span<const double> values);
// The quantiles at `tail` and 1 - `tail`, linearly interpolated.
Interval compute_quantile_range(std::vector<double> values, double tail);

}  // namespace dialgym::host::reports
