#include "ranking.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace dialgym::host::reports {
namespace {

// Estimates the difference in mean score between two entries, on the seeds that both have.
class PairedDifferenceEstimator {
 public:
  explicit PairedDifferenceEstimator(std::size_t test_dialogues) : test_dialogues_(test_dialogues) {}

  // nullopt if a task has no shared seed. Has no degrees of freedom if there are too few for a test.
  std::optional<MeanEstimate> estimate_difference(const EntryScores& first, const EntryScores& second) {
    if (!compute_differences(first.scores, second.scores)) return std::nullopt;
    MeanEstimate difference = estimate_mean(differences_);
    const std::size_t seed_count = difference.degrees_of_freedom + 1;
    // Mean scores are discrete, so differences can be equal by chance. Their standard deviation counts as at least
    // one unit of the score in one test dialogue.
    double min_deviation = 1 / static_cast<double>(test_dialogues_ * differences_.size());
    if (first.sampling_error && second.sampling_error && seed_count < 3) {
      // Neither has training variance, so the test dialogues are the sample.
      min_deviation = std::max(min_deviation, std::hypot(*first.sampling_error, *second.sampling_error));
      difference.degrees_of_freedom = seed_count * (test_dialogues_ - 1);
    }
    difference.standard_error =
        std::max(difference.standard_error, min_deviation / std::sqrt(static_cast<double>(seed_count)));
    return difference;
  }

 private:
  // False if a task has no shared seed.
  bool compute_differences(const SeedScores& first, const SeedScores& second) {
    differences_.resize(first.size());
    for (std::size_t task = 0; task < first.size(); ++task) {
      std::vector<SeedScore>& differences = differences_[task];
      differences.clear();
      for_each_shared_seed(first[task], second[task], [&](std::uint64_t seed, double left, double right) {
        differences.push_back({seed, left - right});
      });
      if (differences.empty()) return false;
    }
    return true;
  }

  std::size_t test_dialogues_;
  SeedScores differences_;  // Reused, to save allocations.
};

// A two-sided test that a mean is zero.
class TTest {
 public:
  explicit TTest(double significance_level) : significance_level_(significance_level) {}

  bool is_significant(const MeanEstimate& estimate) {
    if (estimate.degrees_of_freedom == 0) return false;
    const auto [critical_t, is_new] = critical_values_.try_emplace(estimate.degrees_of_freedom);
    if (is_new) critical_t->second = get_critical_t(estimate.degrees_of_freedom, significance_level_);
    return std::abs(estimate.value) > critical_t->second * estimate.standard_error;
  }

 private:
  double significance_level_;
  std::map<std::size_t, double> critical_values_;  // By degrees of freedom.
};

// One seed says nothing about a learner's variance.
bool is_testable(const EntryScores& entry) {
  return entry.sampling_error || std::ranges::all_of(entry.scores, [](const auto& task) { return task.size() > 1; });
}

}  // namespace

std::vector<RankRange> compute_ranks(std::span<const EntryScores> entries, std::size_t test_dialogues) {
  std::vector<std::size_t> testable;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (is_testable(entries[index])) testable.push_back(index);
  }
  const std::size_t pair_count = testable.size() * (testable.size() - 1) / 2;
  std::vector<RankRange> ranks(entries.size(), {1, entries.size()});
  PairedDifferenceEstimator estimator(test_dialogues);
  // Holm's step-down procedure as a fixed point, which stores one bit for a pair instead of its p-value. Each pass
  // divides the error rate by the number of pairs not yet separated. That number never falls below tied_count + 1, so
  // a pair that fails at that level is tied for good.
  std::vector<bool> is_decided(pair_count);
  std::size_t separated_count = 0;
  std::size_t tied_count = 0;
  while (separated_count + tied_count < pair_count) {
    const std::size_t previous_count = separated_count;
    TTest current_test(family_wise_error_rate / static_cast<double>(pair_count - separated_count));
    TTest weakest_test(family_wise_error_rate / static_cast<double>(tied_count + 1));
    std::size_t pair_index = 0;
    for (auto first = testable.begin(); first != testable.end(); ++first) {
      for (auto second = first + 1; second != testable.end(); ++second, ++pair_index) {
        if (is_decided[pair_index]) continue;
        const MeanEstimate difference =
            estimator.estimate_difference(entries[*first], entries[*second]).value_or(MeanEstimate{});
        if (current_test.is_significant(difference)) {
          --ranks[difference.value > 0 ? *first : *second].worst;
          ++ranks[difference.value > 0 ? *second : *first].best;
          ++separated_count;
          is_decided[pair_index] = true;
        } else if (!weakest_test.is_significant(difference)) {
          ++tied_count;
          is_decided[pair_index] = true;
        }
      }
    }
    if (separated_count == previous_count) break;
  }
  return ranks;
}

std::optional<Estimate> estimate_paired_difference(const EntryScores& first, const EntryScores& second,
                                                   std::size_t test_dialogues) {
  const auto difference = PairedDifferenceEstimator(test_dialogues).estimate_difference(first, second);
  if (!difference) return std::nullopt;
  return Estimate{difference->value, compute_t_interval(*difference)};
}

}  // namespace dialgym::host::reports
