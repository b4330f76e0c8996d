// The system's half of a dialogue, fed by a recording or a person.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "platform/runtime/training/dialogue_system.hpp"
#include "platform/runtime/training/inference_pipeline.hpp"

namespace dialgym::host {

// A task alone, or a saved run on its own task or another.
class ReplaySession {
 public:
  // Either of `task_id` and `saved_run` may be empty.
  ReplaySession(Registry& registry, const std::string& task_id, const std::filesystem::path& saved_run,
                const Overrides& task_options);
  // Sessions on different threads may share `system`.
  explicit ReplaySession(std::shared_ptr<const DialogueSystem> system);

  const Task& task() const { return environment_.task(); }
  Environment& environment() { return environment_; }
  const Environment& environment() const { return environment_; }
  // Null without a saved run.
  const std::shared_ptr<const DialogueSystem>& system() const { return system_; }
  bool has_live_extension() const { return has_live_extension_; }

  // Starts dialogue number `dialogue` of a file or an application; the number seeds its random choices.
  void begin_replay(std::size_t dialogue);
  // The same through the live extension. The random choices are those of the run's test dialogue of that number.
  void begin_live(std::size_t dialogue);
  // The saved policy's action after the latest turn heard. Valid until the next call.
  ActionView select_action();
  // Executes the action, and returns the system's act. Empty, with no effect, if the action would waste the turn.
  std::optional<std::string> reply(const ActionView& action);

 private:
  // Returns the dialogue's seed.
  std::uint64_t begin_decisions(std::size_t dialogue);

  std::shared_ptr<const DialogueSystem> system_;
  std::unique_ptr<Task> standalone_task_;
  Environment environment_;
  bool has_live_extension_ = task().has(DG_EXTENSION_LIVE);
  std::optional<InferencePipeline> pipeline_;
};

// The index of the action with this name. Throws BadInput with a suggestion.
std::int32_t find_action(const TaskSpec& task, std::string_view name);

}  // namespace dialgym::host
