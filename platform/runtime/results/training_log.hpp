// What training measures, for a result and for a checkpoint.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/runtime/loader/metrics.hpp"
#include "scores.hpp"

namespace dialgym::host {

struct ScorePoint {
  std::size_t dialogues;
  Scores scores;
};

struct MetricPoint {
  std::size_t dialogues;
  MetricValues metrics;
};

struct TrainingLog {
  double seconds = 0, cpu_seconds = 0;
  double dialogue_seconds = 0, encoder_seconds = 0, policy_seconds = 0;  // Parts of `seconds`.
  std::vector<ScorePoint> validation_curve;
  std::vector<MetricPoint> encoder_curve, policy_curve;
  std::vector<MetricValues> pretraining_curve;  // Every point that the policy reported from a corpus.
};

// The trainer's part of a checkpoint.
struct TrainerState {
  TrainingLog log;
  std::vector<std::size_t> encoder_turn_counts;  // One for each learner.
  std::optional<bool> policy_awaits_corpus;      // Not stored by release 0.1.0.
};

// As JSON text. Parsing throws BadInput.
std::string dump_trainer_state(const TrainerState& state);
TrainerState parse_trainer_state(std::string_view text);

}  // namespace dialgym::host
