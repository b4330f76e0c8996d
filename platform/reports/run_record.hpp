// The part of a result that a report uses.
#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/runtime/env/seeds.hpp"

namespace dialgym::host::reports {

// "policy.kernel" -> "linear". Equal maps identify the same system, or the same test conditions.
using Properties = std::map<std::string, std::string>;

// It does not separate tables: a run that finishes under `error` is the same run under `waste`, and wasted turns
// count in the score.
inline constexpr std::string_view on_masked_option = "task.on_masked";

struct TrainingBudget {
  enum class Kind : std::uint8_t { no_training, undeclared, declared };

  Kind kind = Kind::no_training;
  std::size_t dialogues = 0;     // With those of a reused encoder and of pretraining. 0 unless declared.
  std::string training_tasks{};  // Empty if it trained on the test task.

  bool is_declared() const { return kind == Kind::declared; }
  auto operator<=>(const TrainingBudget&) const = default;
};

// A remote agent's scored session.
struct Attempt {
  std::size_t number = 1;
  std::size_t key_number = 0;  // Among those of the client's key, under any name; 0 without keys.
  bool is_rescorable = false;  // A later attempt replaces it.
  // Release 0.1.0 numbered the attempts of a name together, whatever their budgets and test conditions.
  bool counts_incomparable_attempts = false;
};

struct CurvePoint {
  std::size_t dialogues;
  double success, reward;
};

enum class RunStatus : std::uint8_t { finished, not_run, outdated, failed, damaged };

struct RunRecord {
  std::filesystem::path file{};  // Its result, which exists only if the run is finished, outdated or damaged.
  std::string task{};
  std::string encoder_name{};  // An id, or a suite's name for it. Empty if the encoder plays no part.
  std::string policy_name{};
  bool is_named_by_suite = false;
  std::uint64_t seed = 0;
  Properties conditions{};  // All that determines the test dialogues of a seed.
  Properties system{};      // All that the result says about the system, with its budget.
  // Distinguishes systems with equal properties: a remote agent's output directory, or a reused encoder's checksum.
  std::string origin{};
  Properties task_options{};                         // All of them, as given.
  std::optional<Properties> changed_task_options{};  // Release 0.1.0 did not store these.
  TrainingBudget budget{};
  std::size_t test_dialogues = 0;
  double error_rate = 0;
  bool leaks_hidden_state = false;
  bool is_remote = false;
  Attempt attempt{};

  RunStatus status = RunStatus::finished;
  std::string failure_message{};

  // Set only for a finished run.
  double success = 0, reward = 0, turns = 0;
  std::optional<double> reward_margin{};  // Half of the 95% interval over its test dialogues.
  std::size_t masked_action_count = 0;
  bool has_own_acts = false;
  double test_seconds = 0;
  std::optional<double> cpu_seconds{};
  std::map<std::string, double> failure_rates{};  // By cause.
  std::map<std::string, double> task_metrics{};   // The domain's own, where they are defined.
  std::vector<CurvePoint> training_curve{}, validation_curve{};

  bool is_finished() const { return status == RunStatus::finished; }
};

}  // namespace dialgym::host::reports
