// A session's environments: the protocol's commands and autoreset modes, on a VectorEnv.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "episode_scheduler.hpp"
#include "platform/runtime/training/batch_encoder.hpp"
#include "platform/text/text_dialogue.hpp"
#include "request.hpp"

namespace dialgym::host::sessions {

// What the last step gave each environment, in the types and the order of the wire.
struct StepOutcomes {
  std::vector<float> rewards;
  std::vector<std::int32_t> failures;
  std::vector<std::uint8_t> done, success, running;
  // Only in text mode.
  std::vector<std::uint8_t> tool_errors;
  std::vector<std::int32_t> turn_counts;
};

// Brings `scratch` to the current turn of the dialogue of `source`.
void replay_dialogue(const EnvInstance& source, Environment& scratch);

class SessionEnvs {
 public:
  // With an `encoder`, the observations are its features. With `text`, a command is a tool call. They and `task` must
  // outlive this object.
  SessionEnvs(const Task& task, const Encoder* encoder, std::size_t env_count, Autoreset autoreset,
              std::size_t thread_count, const TextInterface* text = nullptr);

  const Task& task() const { return envs_.task(); }
  std::size_t size() const { return envs_.size(); }
  std::size_t width() const { return width_; }
  std::size_t action_count() const { return storage_.buffers().masks.extent(1); }
  const EnvInstance& environment(std::size_t env_index) const { return envs_[env_index]; }
  // Whether the environment has ever had a dialogue.
  bool started(std::size_t env_index) const { return started_[env_index] != 0; }

  // Throws RequestError unless the arguments are valid for step.
  void validate_step(std::span<const Command> commands, const ResetSeeds& seeds,
                     const EpisodeScheduler& scheduler) const;
  // `observations` is empty, or receives a row for each environment. The domain then writes there directly where it
  // can, and the caller must use copy_observations instead of `observation` for these rows.
  void step(std::span<const Command> commands, const ResetSeeds& seeds, EpisodeScheduler& scheduler,
            std::span<float> observations = {});

  const StepOutcomes& outcomes() const { return outcomes_; }
  // A row for each environment; with Autoreset::same_step, one more for the end of each dialogue that this step ended.
  std::size_t row_count() const { return size() + (final_masks_.size() / action_count()); }
  std::span<const float> observation(std::size_t row_index) const;
  std::span<const std::uint8_t> mask(std::size_t row_index) const;

  // Null unless the session is in text mode, which the next two need.
  const TextInterface* text() const { return text_; }
  const TextDialogue& text_dialogue(std::size_t env_index) const { return text_dialogues_[env_index]; }
  std::string_view text_observation(std::size_t row_index) const {
    return row_index < size() ? std::string_view(text_dialogues_[row_index].observation()) : final_text_observation;
  }

  // The same rows as matrices.
  void copy_observations(std::span<float> observations);
  std::span<const std::uint8_t> masks() const {
    return {storage_.buffers().masks.data_handle(), size() * action_count()};
  }
  std::span<const float> final_observations() const { return final_observations_; }
  std::span<const std::uint8_t> final_masks() const { return final_masks_; }

  // The dialogues in progress, as seeds and actions. `load` simulates them in an object that was never stepped.
  void save(Writer& writer) const;
  void load(Reader& reader);

 private:
  bool needs_reset(std::size_t env_index, const Command& command) const;
  void validate_action(std::size_t env_index, const Command& command) const;
  void queue_commands(std::span<const Command> commands, const ResetSeeds& seeds, EpisodeScheduler& scheduler);
  void queue_tool_call(std::size_t env_index, std::string_view call);
  void queue_reset(std::size_t env_index, std::optional<std::uint64_t> seed);
  void execute_queue(const StepBuffers& output);
  void restore_observations();

  Autoreset autoreset_;
  bool wastes_masked_;
  std::size_t width_;
  VectorEnv envs_;
  StepStorage storage_;
  bool is_storage_stale_ = false;  // The last observations were written only to the caller's buffer.
  std::vector<EnvCommand> queue_;
  std::vector<std::uint8_t> started_;
  StepOutcomes outcomes_;
  std::vector<float> final_observations_;
  std::vector<std::uint8_t> final_masks_;

  // With an encoder.
  std::optional<BatchEncoder> batch_encoder_;
  std::vector<float> features_;

  const TextInterface* text_;
  std::vector<TextDialogue> text_dialogues_;
};

}  // namespace dialgym::host::sessions
