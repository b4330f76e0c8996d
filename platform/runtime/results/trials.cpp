#include "trials.hpp"

#include <vector>

#include <nlohmann/json.hpp>

#include "result_json.hpp"

namespace dialgym::host {
namespace {

// Entry k - 1 is the mean over dialogues of C(successes, k) / C(trials, k).
std::vector<double> compute_pass_k(std::span<const DialogueRecord> records, std::size_t trial_count) {
  const std::size_t dialogue_count = records.size() / trial_count;
  std::vector<std::size_t> success_counts(dialogue_count);
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (records[index].success) ++success_counts[index % dialogue_count];
  }
  std::vector<double> means(trial_count);
  for (const std::size_t success_count : success_counts) {
    double ratio = 1;
    for (std::size_t index = 0; index < success_count; ++index) {
      ratio *= static_cast<double>(success_count - index) / static_cast<double>(trial_count - index);
      means[index] += ratio;
    }
  }
  for (double& mean : means) mean /= static_cast<double>(dialogue_count);
  return means;
}

}  // namespace

Json make_trials_json(const TaskSpec& task, std::span<const DialogueRecord> records, std::size_t trial_count,
                      double seconds) {
  const std::size_t dialogue_count = records.size() / trial_count;
  const auto describe_trial = [&](std::size_t trial) {
    return make_json(make_test_result(task, records.subspan(trial * dialogue_count, dialogue_count), seconds));
  };
  Json test = describe_trial(0);
  test["trials"] = trial_count;
  for (std::size_t k = 0; const double mean : compute_pass_k(records, trial_count)) {
    test["pass_k"][std::to_string(++k)] = mean;
  }
  test["repeated_actions"] = Json::array();
  for (std::size_t trial = 1; trial < trial_count; ++trial) {
    test["repeated_actions"].push_back(describe_trial(trial).at("actions"));
  }
  return test;
}

}  // namespace dialgym::host
