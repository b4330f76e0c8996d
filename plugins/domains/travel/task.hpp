// A travel task: one corpus, and one kind of user.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/domain_types.hpp>
#include <dialgym/spec.hpp>

#include "dialogue/error_channel.hpp"
#include "travel/corpus.hpp"
#include "travel/goal.hpp"

namespace dialgym::travel {

inline constexpr double default_error_rate = 0.15;
inline constexpr double default_hard_error_rate = 0.3;
inline constexpr int default_patience = 5;

struct TaskSource {
  std::string id;
  std::optional<Subtask> flexible;  // The subtask for which users have fall-back values.
  CorpusData corpus_data{};
  bool is_hard = false;
  Strings files{};
  dg_data_visibility data_visibility = DG_DATA_RESTRICTED;  // Frames' terms forbid redistribution.
};

std::vector<TaskEntry> list_tasks(const DataFolders& directories, bool is_hard);
// Throws BadInput for an unknown id, and for data that is missing or cannot be read.
TaskSource find_task(std::string_view id, const DataFolders& directories);

// Not copyable, since its members refer to each other.
struct Task {
  // `patience` applies to the hard settings.
  Task(const TaskSource& source, double error_rate, int patience = default_patience);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  const TaskSpec& spec() const { return task_spec; }
  // Writes one observation per action, contiguously.
  void write_clean_targets(Script script, std::span<float> targets) const;
  std::string transcript(Script script, bool reveal_hidden) const;

  std::optional<Subtask> flexible;
  std::optional<int> patience;  // Set in the hard settings alone.
  Database database;
  GoalGenerator goals;
  Corpus sequences;
  Vocabulary user_vocabulary;  // The slots of user acts. The channel confuses only these.
  ErrorChannel channel;
  TaskSpec task_spec;
};

}  // namespace dialgym::travel
