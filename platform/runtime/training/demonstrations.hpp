// Training dialogues that the task's expert plays: as a corpus for a task that has none, or for a policy to observe.
#pragma once

#include <vector>

#include "platform/runtime/loader/agent.hpp"
#include "rollout_collector.hpp"

namespace dialgym::host {

inline constexpr std::string_view demonstrations_option = "demonstrations";
inline constexpr std::string_view expert_dialogues_option = "expert_dialogues";

// How many the agent requests on this task: none unless it pretrains, and the task has no corpus.
// Throws BadInput if it requests some, and the task has no expert.
std::size_t get_demonstration_count(const Agent& agent, const Task& task);

// How many of the expert's dialogues the agent requests to observe, with their features and rewards, before its own.
// Throws BadInput if it requests some, and the task has no expert.
std::size_t get_expert_dialogue_count(const Agent& agent, const Task& task);

// Token i is action i, and a sequence has the action nearest to each of the expert's acts.
class Demonstrations {
 public:
  // Simulates the dialogues.
  Demonstrations(const Task& task, DialogueRange range);

  const std::vector<DialogueRecord>& records() const { return records_; }
  // Points into this object.
  dg_corpus corpus() const;

 private:
  std::vector<DialogueRecord> records_;
  std::vector<dg_token> vocabulary_;
  std::vector<std::size_t> offsets_{0};
  std::vector<std::int32_t> tokens_;
};

}  // namespace dialgym::host
