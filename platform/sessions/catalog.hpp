// The tasks that sessions can open.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "platform/console/installation.hpp"
#include "platform/runtime/training/saved_run.hpp"
#include "platform/text/text_interface.hpp"
#include "request.hpp"

namespace dialgym::host::sessions {

// The encoder whose features replace observations.
struct EncoderSettings {
  std::string name;     // A saved run's directory, a plugin's path or an id; empty for none.
  Overrides options{};  // By full key.
};

// Whether `name` is the path of a plugin or of a saved run, and not a plugin's id.
bool is_plugin_path(const std::string& name);

// Immutable, so sessions share it.
struct ServedTask {
  ServedTask(const Plugin& domain, const std::string& id, const Overrides& options) : task(domain, id, options) {}

  const Encoder* find_encoder() const { return encoder ? &*encoder : nullptr; }
  // Loads the task's phrasings at the first call. Throws RequestError.
  const TextInterface& get_text() const;
  // Of the observations that clients receive.
  std::size_t width() const { return encoder ? encoder->features().width : task.spec().observation.width; }
  // How many environments of --max-envs one of this task counts as: one for each 4 KiB of observation and mask.
  std::size_t get_env_cost() const {
    constexpr std::size_t unit_bytes = 4096;
    const std::size_t float_count = task.spec().observation.width + (encoder ? width() : 0);
    return ((float_count * sizeof(float)) + task.spec().actions.size() + unit_bytes - 1) / unit_bytes;
  }

  Task task;
  std::optional<Encoder> encoder;
  std::optional<EncoderProvenance> encoder_provenance;  // Of a saved run's encoder.
  std::string encoder_checksum;                         // Of its saved state, or else of its plugin and options.
  Json description;

 private:
  mutable std::mutex text_mutex_;
  mutable std::optional<TextInterface> text_;
};

// Thread-safe.
class Catalog {
 public:
  static constexpr std::size_t max_loaded_tasks = 64;
  static constexpr std::size_t max_unused_tasks = 4;  // That stay loaded with no session.

  // For remote clients it loads every library now, so that no request can load one, and it rejects options that might
  // name a file. Throws BadInput if the encoder cannot be loaded.
  Catalog(Origin origin, EncoderSettings encoder);

  // The reply to `list`.
  const std::string& get_list_reply();
  // The keys of `options` have no `task.` prefix. Throws RequestError.
  std::shared_ptr<const ServedTask> get_task(const std::string& id, const std::map<std::string, std::string>& options);

 private:
  Plugin find_domain(const std::string& task_id);
  std::shared_ptr<const ServedTask> load_task(const Plugin& domain, const std::string& id, const Overrides& options);

  Origin origin_;
  Overrides encoder_options_;
  std::optional<SavedRun> encoder_run_;
  std::optional<Plugin> encoder_plugin_;

  std::once_flag listing_flag_;
  std::map<std::string, Plugin> domains_;  // By task id.
  std::string list_reply_;

  std::mutex mutex_;  // Guards the members below.
  Registry registry_ = open_registry();
  std::map<std::string, std::shared_ptr<const ServedTask>> loaded_tasks_;
};

}  // namespace dialgym::host::sessions
