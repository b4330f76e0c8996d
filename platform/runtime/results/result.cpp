#include "result.hpp"

#include <algorithm>

namespace dialgym::host {
namespace {

constexpr std::size_t training_curve_points = 40;

DialogueCounts count_dialogues(std::span<const DialogueRecord> records) {
  DialogueCounts counts{records.size()};
  for (const DialogueRecord& record : records) {
    counts.steps += record.actions.size();
    counts.masked_actions += record.masked_count;
  }
  return counts;
}

NamedCounts count_failures(const TaskSpec& task, std::span<const DialogueRecord> records) {
  NamedCounts counts{{"unspecified", 0}};
  for (const std::string& cause : task.failure_causes) counts.emplace_back(cause, 0);
  for (const DialogueRecord& record : records) {
    if (!record.success) ++(counts.begin() + 1 + record.failure_cause)->second;
  }
  std::erase_if(counts, [](const auto& count) { return count.second == 0; });
  std::ranges::stable_sort(counts, std::greater{}, &NamedCounts::value_type::second);
  return counts;
}

NamedMeans compute_metric_means(std::span<const DialogueRecord> records) {
  struct WeightedSum {
    std::string_view name;
    double sum = 0, weight = 0;
  };
  std::vector<WeightedSum> sums;
  for (const DialogueRecord& record : records) {
    for (const auto [name, value, weight] : record.metrics) {
      const auto found = std::ranges::find(sums, name, &WeightedSum::name);
      WeightedSum& total = found == sums.end() ? sums.emplace_back(name) : *found;
      total.sum += weight * value;
      total.weight += weight;
    }
  }
  NamedMeans means;
  for (const auto [name, sum, weight] : sums)
    means.emplace_back(name, weight > 0 ? std::optional(sum / weight) : std::nullopt);
  return means;
}

}  // namespace

TrainingResult make_training_result(std::span<const DialogueRecord> records, TrainingLog log) {
  TrainingResult result{.counts = count_dialogues(records), .log = std::move(log)};
  const std::size_t window_size = std::max(1UZ, (records.size() + training_curve_points - 1) / training_curve_points);
  for (std::size_t begin = 0; begin < records.size(); begin += window_size) {
    const std::size_t count = std::min(window_size, records.size() - begin);
    result.training_curve.push_back({begin + count, compute_means(records.subspan(begin, count))});
  }
  return result;
}

TestResult make_test_result(const TaskSpec& task, std::span<const DialogueRecord> records, double seconds) {
  TestResult result{.counts = count_dialogues(records),
                    .seconds = seconds,
                    .means = compute_means(records),
                    .intervals = compute_intervals(records),
                    .failures = count_failures(task, records),
                    .metrics = compute_metric_means(records)};
  for (const DialogueRecord& record : records) result.actions.push_back(record.actions);
  result.has_own_acts = std::ranges::any_of(result.actions, &ActionSequence::contains_act);
  return result;
}

}  // namespace dialgym::host
