#include "scores.hpp"

#include <cmath>

namespace dialgym::host {
namespace {

using Records = std::span<const DialogueRecord>;

double get_success(const DialogueRecord& record) { return record.success ? 1 : 0; }
double get_reward(const DialogueRecord& record) { return record.reward; }
double get_turns(const DialogueRecord& record) { return static_cast<double>(record.actions.size()); }

double compute_mean(Records records, const auto& metric) {
  double sum = 0;
  for (const DialogueRecord& record : records) sum += metric(record);
  return sum / static_cast<double>(records.size());
}

std::optional<Interval> compute_t_interval(Records records, double (*metric)(const DialogueRecord&)) {
  if (records.size() < 2) return std::nullopt;
  const auto degrees_of_freedom = static_cast<double>(records.size() - 1);
  const double mean = compute_mean(records, metric);
  const double variance = compute_mean(records, [&](const auto& record) { return std::pow(metric(record) - mean, 2); });
  const double half_width = get_critical_t(records.size() - 1, 0.05) * std::sqrt(variance / degrees_of_freedom);
  return Interval{mean - half_width, mean + half_width};
}

}  // namespace

Scores compute_means(Records records) {
  return {compute_mean(records, get_success), compute_mean(records, get_reward), compute_mean(records, get_turns)};
}

ScoreIntervals compute_intervals(Records records) {
  return {compute_wilson_interval(compute_mean(records, get_success), records.size()),
          compute_t_interval(records, get_reward), compute_t_interval(records, get_turns)};
}

}  // namespace dialgym::host
