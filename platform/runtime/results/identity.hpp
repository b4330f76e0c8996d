// All that says which run a result is of, and nothing that it measured. It is run.json and the start of result.json.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config.hpp"
#include "platform/runtime/loader/task.hpp"

namespace dialgym::host {

inline constexpr int result_format = 1;

std::string_view get_dialgym_version();

struct PluginIdentity {
  std::string id, version;
  bool is_builtin = false;
  std::string sha256;  // Of its library.
  OptionList options;
};

struct TaskIdentity {
  std::string id;
  std::int32_t version = 0;
  PluginIdentity domain;
  Checksums data;  // Of the files that it read.
  bool leaks_hidden_state = false;
};

// Equal for tasks whose observations and actions mean the same.
struct TaskShape {
  std::size_t observation_width, action_count;
  std::string names_sha256;

  bool operator==(const TaskShape&) const = default;
};

// The origin of an encoder that another run trained.
struct EncoderProvenance {
  std::string plugin;  // Its id or library.
  std::string task;
  std::uint64_t seed;
  std::size_t dialogues;
  bool leaks_hidden_state;
  std::string sha256;  // Of its state.
};

struct RunIdentity {
  RunConfig config;
  TaskIdentity task;
  double error_rate = 0;
  bool leaks_hidden_state = false;            // Through the task, a training task or a saved encoder.
  std::optional<OptionList> changed_options;  // The task's options that are not its own. Older results lack them.
  std::string dialgym_version, build_sha256;
  std::optional<PluginIdentity> encoder, policy;  // A remote agent has no policy plugin, and may have no encoder.
  Checksums files;                                // Of their file options, by full key.
  std::optional<std::size_t> pretraining_dialogues = 0;  // Their declared sum; empty if one does not declare it.
  bool learns = false;
  std::optional<TaskShape> shape;
  std::optional<EncoderProvenance> saved_encoder;
  std::vector<TaskIdentity> train_on;

  // `declared_dialogues` is the plugin's Instance::get_pretraining_dialogues.
  void add_plugin(const Plugin& plugin, const OptionValues& options, std::optional<std::size_t> declared_dialogues);
  void add_plugin(const auto& instance) {
    add_plugin(instance.plugin(), instance.options(), instance.get_pretraining_dialogues());
  }
  void set_saved_encoder(EncoderProvenance provenance);
  // Separated by commas.
  std::string get_training_tasks() const { return config.train_on.empty() ? task.id : config.format_train_on(); }
};

TaskShape get_task_shape(const TaskSpec& task);
TaskIdentity make_task_identity(const Task& task);
// Has the task's part; add_plugin adds the encoder's and the policy's.
RunIdentity make_identity(const Task& task, const RunConfig& config);

}  // namespace dialgym::host
