#pragma once

#include <filesystem>

#include "platform/runtime/loader/encoder.hpp"
#include "platform/runtime/loader/registry.hpp"
#include "platform/runtime/results/checkpoint.hpp"
#include "platform/runtime/results/identity.hpp"

namespace dialgym::host {

// The checkpoint in a run's directory, which may be someone else's.
class SavedRun {
 public:
  explicit SavedRun(const std::filesystem::path& directory);

  const std::filesystem::path& directory() const { return directory_; }
  const Checkpoint& checkpoint() const { return checkpoint_; }
  const RunIdentity& identity() const { return identity_; }

  // Its config, with the encoder's plugin instead of another run that the encoder came from.
  RunConfig get_config() const;
  // The seed of the run that created the encoder, on which even an encoder that does not train may depend.
  std::uint64_t get_encoder_run_seed() const;
  EncoderProvenance get_encoder_provenance() const;

  // Frozen, unless `overrides` say encoder.freeze = false. Throws BadInput if it does not fit the task.
  Encoder load_encoder(Registry& registry, const Task& task, const Overrides& overrides = {}) const;

  // Loads `state`, a part of the checkpoint, into an encoder or an agent. Throws BadInput if the state is invalid,
  // or if a file that the plugin reads is not as it was in the run.
  void load_state(auto& instance, std::string_view state) const {
    require_same_files(instance.options());
    try {
      instance.load(state);
    } catch (const BadInput& error) {
      throw BadInput("invalid checkpoint {}: {}", (directory_ / checkpoint_name).string(), error.what());
    }
  }
  // Throws BadInput, which names the plugin that is not portable, unless the task has the shape of the run's.
  void require_same_shape(const TaskSpec& task, const Plugin& unportable_plugin) const;

 private:
  void require_same_files(const OptionValues& options) const;

  std::filesystem::path directory_;
  Checkpoint checkpoint_;
  RunIdentity identity_;
};

}  // namespace dialgym::host
