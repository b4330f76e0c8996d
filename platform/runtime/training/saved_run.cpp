#include "saved_run.hpp"

#include <algorithm>

#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/support/checksum.hpp"
#include "platform/runtime/support/text.hpp"

namespace dialgym::host {

SavedRun::SavedRun(const std::filesystem::path& directory)
    : directory_(directory),
      checkpoint_(read_checkpoint(directory)),
      identity_(parse_identity_text(checkpoint_.identity, (directory / checkpoint_name).string())) {}

RunConfig SavedRun::get_config() const {
  RunConfig config = identity_.config;
  if (identity_.saved_encoder) config.encoder = identity_.saved_encoder->plugin;
  return config;
}

std::uint64_t SavedRun::get_encoder_run_seed() const {
  return identity_.saved_encoder ? identity_.saved_encoder->seed : identity_.config.seed;
}

EncoderProvenance SavedRun::get_encoder_provenance() const {
  Overrides options = identity_.config.options;
  std::size_t dialogues = checkpoint_.dialogue_lengths.size();
  // An encoder that does not train has neither option.
  if (options["encoder.freeze"] != "false") {
    dialogues = std::min(dialogues, parse_number<std::size_t>(options["encoder.pretrain"]).value_or(0));
  }
  return {.plugin = get_config().encoder,
          .task = identity_.get_training_tasks(),
          .seed = get_encoder_run_seed(),
          .dialogues = (identity_.saved_encoder ? identity_.saved_encoder->dialogues : 0) + dialogues,
          .leaks_hidden_state = identity_.leaks_hidden_state,
          .sha256 = compute_sha256(checkpoint_.encoder_state)};
}

Encoder SavedRun::load_encoder(Registry& registry, const Task& task, const Overrides& overrides) const {
  RunConfig config = get_config();
  registry.require_trusted(config.encoder);
  const Plugin plugin = registry.find(DG_PLUGIN_ENCODER, config.encoder);
  if (plugin.extension<void>(DG_EXTENSION_ENCODER_TRAINING) != nullptr) {
    if (plugin.extension<void>(DG_EXTENSION_PORTABLE) == nullptr) require_same_shape(task.spec(), plugin);
    config.options["encoder.freeze"] = "true";
    config.options["encoder.pretrain"] = "0";
  }
  for (const auto& [key, value] : overrides) {
    if (!key.starts_with("encoder.")) continue;
    const std::string name = key.substr(key.find('.') + 1);
    const OptionValues saved_values(plugin, config.options);
    config.options[key] = value;
    if (name != "freeze" && name != "pretrain" &&
        OptionValues(plugin, config.options).text(name) != saved_values.text(name)) {
      throw BadInput("{} cannot change in the saved encoder {}; only encoder.freeze and encoder.pretrain can", key,
                     directory_.string());
    }
  }
  Encoder encoder(plugin, OptionValues(plugin, config.options), task, get_encoder_seed(get_encoder_run_seed()));
  load_state(encoder, checkpoint_.encoder_state);
  return encoder;
}

void SavedRun::require_same_shape(const TaskSpec& task, const Plugin& unportable_plugin) const {
  if (identity_.shape == get_task_shape(task)) return;
  const TaskShape saved = identity_.shape.value_or(TaskShape{});
  if (task.id == get_config().task) {
    throw BadInput(
        "{} had other observations or actions when {} was trained ({} entries and {} actions, now {} and {}), and {} "
        "is not portable. If the task's data was imported again or edited, restore it (`--replace` keeps FILE.old) or "
        "train again. Otherwise give the task options that the run had",
        task.id, directory_.string(), saved.observation_width, saved.action_count, task.observation.width,
        task.actions.size(), unportable_plugin.title());
  }
  throw BadInput(
      "{} was trained on {}, and {} has other observations or actions ({} entries and {} actions against {} and {}); "
      "{} is not portable. Give any task option that changes them, as the run had it, with --set",
      directory_.string(), identity_.get_training_tasks(), task.id, task.observation.width, task.actions.size(),
      saved.observation_width, saved.action_count, unportable_plugin.title());
}

void SavedRun::require_same_files(const OptionValues& options) const {
  for (const auto& [key, checksum] : options.compute_file_checksums()) {
    const auto saved = identity_.files.find(key);
    if (saved != identity_.files.end() && saved->second != checksum) {
      throw BadInput("the file of {} has changed since the run in {}; restore the file, or run again", key,
                     directory_.string());
    }
  }
}

}  // namespace dialgym::host
