#include "platform/reports/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numbers>

#include <gtest/gtest.h>

#include <dialgym/random.hpp>

#include "platform/reports/ranking.hpp"

namespace dialgym::host::reports {
namespace {

constexpr std::size_t test_dialogues = 500;

// Seeds count from 0.
SeedScores make_scores(const std::vector<std::vector<double>>& tasks) {
  SeedScores scores;
  for (const std::vector<double>& values : tasks) {
    std::vector<SeedScore>& task = scores.emplace_back();
    for (const double value : values) task.push_back({task.size(), value});
  }
  return scores;
}

void expect_interval(const std::optional<Interval>& interval, double low, double high) {
  EXPECT_NEAR(interval.value_or(Interval{}).low, low, 1e-9);
  EXPECT_NEAR(interval.value_or(Interval{}).high, high, 1e-9);
}

const SeedScores three_tasks = make_scores({{12.1, 9.4, 11.0, 13.2, 10.7, 11.0, 12.6},
                                            {3.5, 7.9, 6.1, -2.0, 5.2, 6.6, 4.8},
                                            {8.8, 8.1, 9.9, 7.3, 10.4, 9.0, 8.5}});

TEST(Statistics, PointEstimatesMatchRliable) {  // Version 1.2.0.
  EXPECT_NEAR(estimate_mean(three_tasks).value, 8.29047619047619, 1e-12);
  EXPECT_NEAR(estimate_interquartile_mean(three_tasks).value, 8.781818181818183, 1e-12);
}

// From SciPy 1.18.1: ttest_1samp of the per-seed means, mstats.trimmed_mean_ci, binomtest and mannwhitneyu.
TEST(Statistics, IntervalsMatchSciPy) {
  expect_interval(compute_t_interval(estimate_mean(three_tasks)), 7.385415526804641, 9.195536854147738);
  const SeedScores with_outliers = make_scores({{3.5, 7.9, 6.1, -2.0, 5.2, 6.6, 4.8, 15.0}});
  expect_interval(compute_t_interval(estimate_interquartile_mean(with_outliers)), 3.7226806305304123,
                  7.627319369469589);
  expect_interval(compute_wilson_interval(0.3, 10), 0.10779126740630102, 0.6032218525388546);
  const SeedScores five_seeds =
      make_scores({{11.0, 10.2, 9.1, 12.1, 8.3}, {4.4, 6.1, 1.0, 5.0, 7.2}, {9.3, 7.0, 8.1, 7.7, 8.9}});
  EXPECT_NEAR(estimate_probability_of_improvement(three_tasks, five_seeds).value_or(Estimate{}).value,
              0.6266666666666666, 1e-12);
}

TEST(Statistics, TwoWinsAreNoCertainty) {
  const auto probability = estimate_probability_of_improvement(make_scores({{5, 6}}), make_scores({{1, 2}}));
  expect_interval(probability.value_or(Estimate{}).interval, 0.34238022750665303, 1);
}

TEST(Statistics, OneSeedGivesNoIntervalAndNoProbability) {
  const SeedScores scores = make_scores({{1, 3}, {8}});
  EXPECT_DOUBLE_EQ(estimate_mean(scores).value, 5);
  EXPECT_FALSE(compute_t_interval(estimate_mean(scores)));
  EXPECT_FALSE(compute_t_interval(estimate_interquartile_mean(scores)));
  EXPECT_FALSE(estimate_probability_of_improvement(scores, scores));
}

TEST(Statistics, ProbabilityOfImprovementCountsEveryPair) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> first(2 + random.below(6));
    std::vector<double> second(first.size());
    for (double& value : first) value = static_cast<double>(random.below(4));
    for (double& value : second) value = static_cast<double>(random.below(4));
    double wins = 0;
    for (const double left : first) {
      for (const double right : second) wins += left == right ? 0.5 : left > right ? 1 : 0;
    }
    const auto probability = estimate_probability_of_improvement(make_scores({first}), make_scores({second}));
    EXPECT_NEAR(probability.value_or(Estimate{-1}).value, wins / static_cast<double>(first.size() * second.size()),
                1e-12);
  }
}

double draw_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

double draw_skewed(Random& random) { return -std::log(1 - random.uniform()); }

// With 500 test dialogues: -1, 0 or 1 turn in one of them. Differences often have zero variance.
double draw_discrete(Random& random) { return static_cast<double>(random.below(3)) / test_dialogues; }

// A run's reward is the difficulty of its seed's test dialogues, which all entries share, plus the entry's own noise.
struct Scenario {
  const char* name;
  std::size_t entry_count = 2, task_count = 1;
  double (*draw_noise)(Random&) = draw_normal;
  bool tasks_are_correlated = false;  // An entry has the same noise on every task of a seed.
  bool has_extra_seeds = false;       // Each entry has a random half of four more seeds on each task.
  bool is_non_learning = false;
  double gap = 0;  // Between the true means of consecutive entries.

  std::vector<EntryScores> draw_table(Random& random, std::size_t seed_count) const {
    std::vector<EntryScores> entries(entry_count,
                                     {SeedScores(task_count), is_non_learning ? std::optional(1.0) : std::nullopt});
    for (std::size_t seed = 0; seed < seed_count + (has_extra_seeds ? 4 : 0); ++seed) {
      const double difficulty = 10 * draw_normal(random);
      for (std::size_t entry = 0; entry < entry_count; ++entry) {
        double noise = 0;
        for (std::vector<SeedScore>& task : entries[entry].scores) {
          if (!tasks_are_correlated || noise == 0) noise = draw_noise(random);
          if (seed >= seed_count && random.chance(0.5)) continue;
          task.push_back({seed, difficulty + noise - (gap * static_cast<double>(entry))});
        }
      }
    }
    return entries;
  }

  // The share of tables in which any two entries are separated.
  double simulate_separation_rate(std::size_t seed_count, std::size_t table_count) const {
    Random random(100 + seed_count);
    std::size_t separated_count = 0;
    for (std::size_t table = 0; table < table_count; ++table) {
      const std::vector<RankRange> ranks = compute_ranks(draw_table(random, seed_count), test_dialogues);
      if (std::ranges::any_of(ranks, [](const RankRange& rank) { return rank.best > 1; })) ++separated_count;
    }
    return static_cast<double>(separated_count) / static_cast<double>(table_count);
  }
};

TEST(Ranking, FalseSeparationsStayWithinFivePercent) {
  for (const Scenario& scenario :
       {Scenario{.name = "two entries"},
        {.name = "skewed noise", .draw_noise = draw_skewed},
        {.name = "discrete noise", .draw_noise = draw_discrete},
        {.name = "six entries", .entry_count = 6},
        {.name = "three tasks", .task_count = 3},
        {.name = "correlated tasks", .task_count = 3, .tasks_are_correlated = true},
        {.name = "unequal seeds", .entry_count = 3, .task_count = 2, .has_extra_seeds = true},
        {.name = "no learning", .is_non_learning = true}}) {
    std::cout << scenario.name << ':';
    for (std::size_t seed_count = 2; seed_count <= 10; ++seed_count) {
      const double rate = scenario.simulate_separation_rate(seed_count, 5000);
      std::cout << ' ' << rate;
      EXPECT_LE(rate, 0.05) << scenario.name << ", " << seed_count << " seeds";
    }
    std::cout << '\n';
  }
}

// The seeds' difficulty varies ten times as much as the noise, so an unpaired test would find none of these.
TEST(Ranking, RealDifferencesAreFound) {
  for (const auto& [seed_count, gap] : {std::pair{2UZ, 40.0}, {3, 8}, {5, 3.5}, {10, 2}}) {
    const double rate = Scenario{.name = "a gap", .gap = gap}.simulate_separation_rate(seed_count, 2000);
    std::cout << seed_count << " seeds, gap " << gap << ": " << rate << '\n';
    EXPECT_GE(rate, 0.95);
  }
}

TEST(Ranking, OneSeedSeparatesOnlyEntriesThatDoNotLearn) {
  const std::vector<EntryScores> entries{
      {make_scores({{90}})}, {make_scores({{10}}), 0.3}, {make_scores({{9.8}}), 0.3}, {make_scores({{-9}}), 0.3}};
  EXPECT_EQ(compute_ranks(entries, test_dialogues), (std::vector<RankRange>{{1, 4}, {1, 3}, {1, 3}, {3, 4}}));
}

TEST(Ranking, AConstantDifferenceSeparatesUnlessItIsOneTurn) {
  const auto rank_pair = [](double difference) {
    const std::vector<EntryScores> entries{{make_scores({{1 + difference, 5 + difference, 9 + difference}})},
                                           {make_scores({{1, 5, 9}})}};
    return compute_ranks(entries, test_dialogues).front();
  };
  EXPECT_EQ(rank_pair(0), (RankRange{1, 2}));
  EXPECT_EQ(rank_pair(1.0 / test_dialogues), (RankRange{1, 2}));
  EXPECT_EQ(rank_pair(0.25), (RankRange{1, 1}));
}

}  // namespace
}  // namespace dialgym::host::reports
