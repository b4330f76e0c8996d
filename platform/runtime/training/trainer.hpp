// Training a policy, and an encoder beside it.
#pragma once

#include <vector>

#include "demonstrations.hpp"
#include "platform/runtime/results/checkpoint.hpp"
#include "platform/runtime/results/result.hpp"
#include "run_listener.hpp"
#include "task_schedule.hpp"
#include "training_tasks.hpp"

namespace dialgym::host {

// The training dialogues are, in order: those that train the encoder alone, the demonstrations that make a corpus, the
// expert's dialogues that the policy observes, and the policy's own.
class Trainer {
 public:
  // `thread_count` (0 for every core) is for rollouts, validation and parallel updates. It changes no result.
  Trainer(DialogueSystem& system, std::size_t thread_count, RunListener* listener = nullptr);

  // Continues from a checkpoint of the same run, exactly as if it had not stopped.
  void restore(const Checkpoint& checkpoint);
  // All but its identity.
  Checkpoint make_checkpoint() const;

  std::span<const DialogueRecord> records() const { return records_; }
  // Then the system has all that was learned.
  bool is_finished() const { return records_.size() == system_->config().train && !policy_awaits_corpus_; }
  // Simulates the dialogues up to the next update, and makes that update.
  void run_iteration();

  TrainingResult make_result() const;

 private:
  void pretrain_encoder();
  void pretrain_policy();
  void train_policy();
  void validate();

  // Simulates training dialogues up to number `end`, all of one task, and stores them.
  // The policy plays them if `source` is null.
  void collect_rollouts(ActionSource* source, std::size_t end);
  Demonstrations collect_demonstrations();
  void collect_expert_dialogues();
  bool is_encoder_update_due() const;
  void update_encoder();
  void update_policy(std::size_t first_dialogue);
  void rebuild_policy();
  void record_metrics(std::vector<MetricPoint>& curve, MetricValues metrics) const;

  DialogueSystem* system_;
  std::size_t thread_count_;
  RunListener* listener_;
  std::size_t encoder_pretraining_count_;  // Dialogues that train the encoder alone.
  bool encoder_may_train_;                 // Beside the policy.
  bool policy_awaits_corpus_;
  TaskSchedule schedule_;
  TrainingTasks tasks_;
  std::vector<DialogueRecord> records_;
  TrainingLog log_;
};

}  // namespace dialgym::host
