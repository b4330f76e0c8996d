// A run's result. docs/formats.md describes result.json, and result_json.hpp converts to and from it.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "identity.hpp"
#include "training_log.hpp"

namespace dialgym::host {

inline constexpr std::string_view result_name = "result.json";
// Written first, so that a run that stopped before its first checkpoint is still identified.
inline constexpr std::string_view identity_name = "run.json";

using NamedCounts = std::vector<std::pair<std::string, std::size_t>>;
// A mean is empty if its metric is undefined in every dialogue.
using NamedMeans = std::vector<std::pair<std::string, std::optional<double>>>;

struct DialogueCounts {
  std::size_t dialogues = 0, steps = 0, masked_actions = 0;
};

struct TrainingResult {
  DialogueCounts counts;
  NamedCounts task_dialogues;  // Empty unless the run trained on other tasks.
  TrainingLog log;
  std::vector<ScorePoint> training_curve;
};

struct TestResult {
  DialogueCounts counts;
  double seconds = 0;
  std::optional<double> cpu_seconds;  // Unknown for a remote agent.
  Scores means;
  ScoreIntervals intervals;
  NamedCounts failures;  // By cause, the most frequent first.
  std::vector<ActionSequence> actions;
  bool has_own_acts = false;  // The policy chose full acts, or the encoder replaced the tracker.
  NamedMeans metrics{};       // The domain's own, in its order.
};

struct RunResult {
  RunIdentity identity;
  TrainingResult train;
  TestResult test;
};

TrainingResult make_training_result(std::span<const DialogueRecord> records, TrainingLog log);
TestResult make_test_result(const TaskSpec& task, std::span<const DialogueRecord> records, double seconds);

}  // namespace dialgym::host
