// A task, an encoder and a policy that can work together.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "platform/runtime/loader/agent.hpp"
#include "saved_run.hpp"

namespace dialgym::host {

class DialogueSystem {
 public:
  // Untrained, but for a saved encoder. Throws BadInput for whatever cannot work, before any dialogue.
  DialogueSystem(Registry& registry, RunConfig config);
  // As it was saved, with the run's task and its options; or, if `task_id` is not empty, on that task with the task's
  // own options and the run's on_masked. `task_options` then override them.
  static std::unique_ptr<DialogueSystem> load(Registry& registry, const SavedRun& saved,
                                              const std::string& task_id = {}, const Overrides& task_options = {});

  // With the encoder named, the budgets settled, and no training for a policy that cannot learn.
  const RunConfig& config() const { return config_; }
  const Task& task() const { return task_; }
  const Encoder& encoder() const { return encoder_; }
  const Agent& agent() const { return agent_; }
  Encoder& encoder() { return encoder_; }
  Agent& agent() { return agent_; }

  RunIdentity make_identity() const;

  // One for each of the config's `train_on`. None after `load`.
  std::span<const std::unique_ptr<DialogueSystem>> training_systems() const { return training_systems_; }
  // The task of all pretraining.
  const Task& first_training_task() const { return training_systems_.empty() ? task_ : training_systems_[0]->task_; }
  // The training dialogues that train the encoder alone.
  std::size_t get_encoder_pretraining_count() const;
  // The training dialogues of the domain's expert, which make a corpus.
  std::size_t get_demonstration_count() const;
  std::size_t get_expert_dialogue_count() const;
  bool has_same_shape(const DialogueSystem& other) const;
  // Replaces the encoder and the agent, at their addresses, by new ones with these states.
  void replace_state(std::string_view encoder_state, std::string_view policy_state);

 private:
  struct ResolvedPlugins;
  explicit DialogueSystem(const ResolvedPlugins& plugins);
  void add_training_system(Registry& registry, const std::string& task_id);
  void check_budget() const;
  // The plugin whose state fits only tasks of this shape; null if there is none.
  const Plugin* find_unportable_plugin() const;

  RunConfig config_;
  std::optional<EncoderProvenance> encoder_provenance_;
  Task task_;
  Encoder encoder_;
  Agent agent_;
  std::vector<std::unique_ptr<DialogueSystem>> training_systems_;
};

}  // namespace dialgym::host
