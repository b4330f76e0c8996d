// The tasks that a run trains on, and the transfer of the learned state between them.
#pragma once

#include <deque>

#include "dialogue_system.hpp"
#include "inference_pipeline.hpp"
#include "rollout_collector.hpp"

namespace dialgym::host {

// The encoder and the policy for all training tasks of one shape, so that a state that is not portable never moves.
struct Learner {
  explicit Learner(DialogueSystem& owner) : system(&owner), buffer(owner.encoder()) {}

  DialogueSystem* system;
  TrajectoryBuffer buffer;
  std::size_t encoder_turn_count = 0;  // The turns of `buffer` that the encoder has trained on.
};

class TrainingTaskContext {
 public:
  TrainingTaskContext(const Task& task, Learner& learner) : task_(&task), learner_(&learner) {}

  Learner& learner() const { return *learner_; }
  // Simulates the dialogues into `records` and the learner's buffer. Without `source` the learner's policy plays them,
  // on up to `thread_count` threads (0 for every core), which does not change the result.
  void collect_rollouts(ActionSource* source, DialogueRange range, std::size_t thread_count,
                        std::vector<DialogueRecord>& records);

 private:
  struct Worker {
    RolloutCollector collector;
    InferencePipeline pipeline;
  };

  const Task* task_;
  Learner* learner_;
  std::deque<Worker> workers_;
};

class TrainingTasks {
 public:
  // The tasks of the config's `train_on`, or else the system's own.
  explicit TrainingTasks(DialogueSystem& system);

  TrainingTaskContext& operator[](std::size_t task_index) { return contexts_[task_index]; }
  std::deque<Learner>& learners() { return learners_; }
  const std::deque<Learner>& learners() const { return learners_; }

  // The learner that has the latest state.
  Learner& active() const { return *active_; }
  // Moves the latest state to `learner`.
  void activate(Learner& learner);
  // Makes `learner` the active one, with a saved state.
  void restore(Learner& learner, std::string_view encoder_state, std::string_view policy_state);
  void copy_state_to(DialogueSystem& destination) const;

 private:
  void add_task(DialogueSystem& system);

  std::deque<Learner> learners_;
  std::deque<TrainingTaskContext> contexts_;
  Learner* active_ = nullptr;
};

}  // namespace dialgym::host
