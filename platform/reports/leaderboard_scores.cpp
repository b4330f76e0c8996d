#include <algorithm>
#include <cmath>
#include <limits>

#include "leaderboard.hpp"

namespace dialgym::host::reports {
namespace {

// A few seeds can agree by chance, so an interval also covers the sampling error of the test dialogues.
Estimate make_estimate(const MeanEstimate& estimate, Interval sampling_interval) {
  const std::optional<Interval> interval = compute_t_interval(estimate);
  if (!interval) return {estimate.value};
  return {estimate.value,
          Interval{std::min(interval->low, sampling_interval.low), std::max(interval->high, sampling_interval.high)}};
}

MetricSummary summarise_success(const LeaderboardRow& row) {
  const std::size_t dialogue_count = row.run_count * row.runs.front().front()->test_dialogues;
  const auto add_interval = [&](const MeanEstimate& mean) {
    Estimate estimate = make_estimate(mean, compute_wilson_interval(mean.value, dialogue_count));
    if (auto& interval = estimate.interval) *interval = {std::max(interval->low, 0.0), std::min(interval->high, 1.0)};
    return estimate;
  };
  const SeedScores scores = row.get_scores(&RunRecord::success);
  return {add_interval(estimate_mean(scores)), add_interval(estimate_interquartile_mean(scores))};
}

MetricSummary summarise_reward(const LeaderboardRow& row) {
  double margin = 0;
  for (const std::vector<const RunRecord*>& task_runs : row.runs) {
    const auto divisor = static_cast<double>(task_runs.size() * row.runs.size());
    for (const RunRecord* run : task_runs) margin = std::hypot(margin, run->reward_margin.value_or(0) / divisor);
  }
  const auto add_interval = [&](const MeanEstimate& mean) {
    return make_estimate(mean, {mean.value - margin, mean.value + margin});
  };
  const SeedScores scores = row.get_scores(&RunRecord::reward);
  return {add_interval(estimate_mean(scores)), add_interval(estimate_interquartile_mean(scores))};
}

std::map<std::string, double> average_task_metrics(const LeaderboardRow& row) {
  std::map<std::string, std::vector<double>> values_by_name;
  std::size_t run_count = 0;
  for (const std::vector<const RunRecord*>& task_runs : row.runs) {
    run_count += task_runs.size();
    for (const RunRecord* run : task_runs) {
      for (const auto& [name, value] : run->task_metrics) values_by_name[name].push_back(value);
    }
  }
  std::map<std::string, double> means;
  for (const auto& [name, values] : values_by_name) {
    if (values.size() == run_count) means[name] = compute_mean(values);
  }
  return means;
}

std::optional<RowMetrics> compute_metrics(const LeaderboardRow& row) {
  std::vector<double> cpu_seconds;
  for (const std::vector<const RunRecord*>& task_runs : row.runs) {
    if (task_runs.empty()) return std::nullopt;
    for (const RunRecord* run : task_runs) {
      if (const std::optional<double> seconds = run->cpu_seconds) cpu_seconds.push_back(*seconds);
    }
  }
  return RowMetrics{
      summarise_success(row), summarise_reward(row), estimate_mean(row.get_scores(&RunRecord::turns)).value,
      cpu_seconds.empty() ? std::nullopt : std::optional(compute_mean(cpu_seconds)), average_task_metrics(row)};
}

// An upper bound of EntryScores::sampling_error.
std::optional<double> get_sampling_error(const LeaderboardRow& row, double RunRecord::* metric) {
  if (row.entry->example->budget.kind != TrainingBudget::Kind::no_training) return std::nullopt;
  double max_margin = 0;
  for (const std::vector<const RunRecord*>& task_runs : row.runs) {
    for (const RunRecord* run : task_runs) {
      std::optional<double> margin = run->reward_margin;
      if (metric == &RunRecord::success) {
        const Interval interval = compute_wilson_interval(run->success, run->test_dialogues);
        margin = (interval.high - interval.low) / 2;
      }
      if (!margin) return std::nullopt;
      max_margin = std::max(max_margin, *margin);
    }
  }
  return max_margin / normal_quantile_975;
}

}  // namespace

SeedScores LeaderboardRow::get_scores(double RunRecord::* metric) const {
  SeedScores scores(runs.size());
  for (std::size_t task = 0; task < runs.size(); ++task) {
    scores[task].reserve(runs[task].size());
    for (const RunRecord* run : runs[task]) scores[task].push_back({run->seed, run->*metric});
  }
  return scores;
}

EntryScores LeaderboardRow::get_entry_scores(double RunRecord::* metric) const {
  return {get_scores(metric), get_sampling_error(*this, metric)};
}

void score_leaderboard(Leaderboard& leaderboard) {
  std::vector<LeaderboardRow>& rows = leaderboard.rows;
  for (LeaderboardRow& row : rows) row.metrics = compute_metrics(row);
  std::ranges::stable_sort(rows, std::greater{}, [](const LeaderboardRow& row) {
    return std::pair(row.is_rankable,
                     row.metrics ? row.metrics->reward.mean.value : -std::numeric_limits<double>::infinity());
  });
  std::vector<EntryScores> entries;
  for (const LeaderboardRow& row : rows) {
    if (row.is_rankable) entries.push_back(row.get_entry_scores(&RunRecord::reward));
  }
  const std::vector<RankRange> ranks = compute_ranks(entries, leaderboard.example->test_dialogues);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    rows[index].rank = ranks[index];
    if (index + 1 == entries.size()) break;
    rows[index].beats_next = estimate_probability_of_improvement(entries[index].scores, entries[index + 1].scores);
  }
}

}  // namespace dialgym::host::reports
