// Ranks from paired t-tests on every pair of entries, with Holm's correction for their number.
#pragma once

#include "statistics.hpp"

namespace dialgym::host::reports {

// The probability of any false separation in a table, for normal scores. It is below 5% so that discrete and skewed
// scores stay within 5% too.
inline constexpr double family_wise_error_rate = 0.04;

struct EntryScores {
  SeedScores scores;
  // The standard error of one run's mean score over its test dialogues. Set only for an entry that does not learn,
  // whose runs differ in nothing but those dialogues.
  std::optional<double> sampling_error{};
};

// An entry ranks below all that are significantly better, and above all that are significantly worse.
struct RankRange {
  std::size_t best = 0, worst = 0;
  bool operator==(const RankRange&) const = default;
};

// All entries have the same tasks, and `test_dialogues` dialogues in each run. Each pair is compared on the seeds that
// both have.
std::vector<RankRange> compute_ranks(std::span<const EntryScores> entries, std::size_t test_dialogues);

// The mean of `first` minus `second` over the seeds that both have, with the interval of compute_ranks' t-test before
// any correction. nullopt if a task has no shared seed.
std::optional<Estimate> estimate_paired_difference(const EntryScores& first, const EntryScores& second,
                                                   std::size_t test_dialogues);

}  // namespace dialgym::host::reports
