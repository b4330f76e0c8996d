// Grouping entries into leaderboards. docs/leaderboard.md gives the rules.
#pragma once

#include <functional>

#include "entries.hpp"
#include "ranking.hpp"

namespace dialgym::host::reports {

struct MetricSummary {
  Estimate mean, iqm;
};

struct RowMetrics {
  MetricSummary success, reward;
  double turns = 0;
  std::optional<double> cpu_seconds;           // Of one run.
  std::map<std::string, double> task_metrics;  // The mean over runs of each that every run has.
};

// An entry's mean minus the baseline's, over the runs with the same task and seed.
struct BaselineDifference {
  Estimate success, reward;
  std::size_t pair_count = 0;
};

struct LeaderboardRow {
  const Entry* entry = nullptr;
  std::vector<std::vector<const RunRecord*>> runs{};  // For each task, the scored runs in order of seed.
  std::size_t run_count = 0, expected_run_count = 0;
  bool is_rankable = false;
  std::string note{};

  // Set by score_leaderboard.
  std::optional<RowMetrics> metrics{};  // nullopt unless it has a run on every task.
  std::optional<RankRange> rank{};
  std::optional<Estimate> beats_next{};
  std::optional<BaselineDifference> difference{};  // Set by compare_with_baseline.

  SeedScores get_scores(double RunRecord::* metric) const;
  // `metric` is success or reward.
  EntryScores get_entry_scores(double RunRecord::* metric) const;
};

struct Leaderboard {
  std::string title;                   // A task, or "18 tasks".
  std::string description{};           // The budget, `changed_options`, and what else distinguishes the table.
  std::string changed_options{};       // The task options that differ from the task's own.
  const RunRecord* example = nullptr;  // A run of its first task, for the test conditions.
  std::size_t task_count = 1;
  TrainingBudget budget{};
  bool is_for_own_acts = false;  // Its entries chose full acts or replaced the tracker.
  std::vector<LeaderboardRow> rows{};
  const Entry* baseline = nullptr;  // Set by compare_with_baseline.

  bool is_multi_task() const { return task_count > 1; }
};

// What only the installed plugins can say of a run.
struct RunQueries {
  std::function<Properties(const RunRecord&)> get_changed_options;  // Those that differ from the task's own.
  std::function<bool(const RunRecord&)> is_expert;
};

// The multi-task leaderboards come first. The rows point into `entries`, and are not yet scored.
std::vector<Leaderboard> make_leaderboards(std::span<const Entry> entries, const RunQueries& queries);

// The budget, the number of test dialogues, the task options and the kind of action: equal for leaderboards that differ
// only in their task.
Properties get_experiment_settings(const Leaderboard& leaderboard);

// Computes the rows' metrics and ranks, and sorts the rows: the ranked ones first, by mean reward.
void score_leaderboard(Leaderboard& leaderboard);

}  // namespace dialgym::host::reports
