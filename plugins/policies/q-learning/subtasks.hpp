// A task's actions, divided among subtasks, and each subtask's progress.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <dialgym/spec.hpp>

namespace dialgym::q_learning {

// The spec's subtasks, and one more for the actions that belong to none. A task without subtasks gets two: the actions
// about a constraint slot, and all other actions.
class Subtasks {
 public:
  Subtasks(const TaskSpec& task, const Layout& features);

  std::size_t count() const { return progress_features_.size(); }
  std::size_t action_count() const { return action_subtasks_.size(); }
  std::size_t get_subtask(std::size_t action) const { return action_subtasks_[action]; }

  // From 0 to 1: the feature group SUBTASK.done, or without it the fraction of the subtask's constraints that are
  // known. Always 0 if the features have neither.
  float get_progress(std::size_t subtask, std::span<const float> features) const;

 private:
  struct ProgressFeatures {
    std::int32_t done_entry = DG_NONE;
    std::vector<std::size_t> none_entries{};  // Each constraint's "not mentioned".
  };

  std::vector<std::size_t> action_subtasks_;
  std::vector<ProgressFeatures> progress_features_;
};

}  // namespace dialgym::q_learning
