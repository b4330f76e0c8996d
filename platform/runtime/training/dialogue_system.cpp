#include "dialogue_system.hpp"

#include "demonstrations.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/loader/plugin_files.hpp"
#include "platform/runtime/loader/task_id.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

// The result selects the same file as `name`, whose trust was checked, whatever links a stranger's directory holds.
std::string make_absolute_if_path(const std::string& name) {
  if (!is_path(name)) return name;
  const fs::path path = fs::absolute(name);
  if (parse_script_name(name)) return fs::weakly_canonical(path.parent_path()) / path.filename();
  const fs::path canonical_path = fs::weakly_canonical(path);
  return parse_script_name(canonical_path.native()) ? path : canonical_path;
}

RunConfig validate_config(RunConfig config) {
  if (config.task.empty()) throw BadInput("no task is given; give --task, with one that `dialgym list` shows");
  if (config.policy.empty()) throw BadInput("no policy is given; give --policy, with one that `dialgym list` shows");
  config.encoder = make_absolute_if_path(config.encoder);
  config.policy = make_absolute_if_path(config.policy);
  return config;
}

// Keeps the options that belong to the policy: on_masked and, within a domain, action_space with the options that are
// named after its value, such as composite_actions.
void drop_task_options(Overrides& options, bool keeps_action_space) {
  const auto space = keeps_action_space ? options.find("task.action_space") : options.end();
  const std::string space_prefix = space == options.end() ? "" : "task." + space->second + '_';
  std::erase_if(options, [&](const auto& option) {
    const std::string& key = option.first;
    const bool defines_actions = !space_prefix.empty() && (key == "task.action_space" || key.starts_with(space_prefix));
    return key.starts_with("task.") && key != "task.on_masked" && !defines_actions;
  });
}

}  // namespace

// The plugins are found, and nothing is created yet.
struct DialogueSystem::ResolvedPlugins {
  ResolvedPlugins(Registry& plugins, RunConfig requested)
      : registry(&plugins),
        config(validate_config(std::move(requested))),
        domain(plugins.find_domain(config.task)),
        policy(plugins.find(DG_PLUGIN_POLICY, config.policy)) {
    if (config.encoder.empty()) config.encoder = policy.default_encoder();
    const bool learns = policy.extension<void>(DG_EXTENSION_LEARNING) != nullptr;
    if (!learns) config.set("train", "0");
    if (!learns || config.train_on == std::vector{config.task}) config.train_on.clear();
    if (is_path(config.encoder) && fs::is_directory(config.encoder)) {
      encoder_run.emplace(config.encoder);
    } else {
      config.resolve_file_options(encoder.emplace(plugins.find(DG_PLUGIN_ENCODER, config.encoder)));
    }
    config.resolve_file_options(domain);
    config.resolve_file_options(policy);
  }

  Encoder create_encoder(const Task& task) const {
    if (encoder_run) return encoder_run->load_encoder(*registry, task, config.options);
    const Plugin& plugin = encoder.value();  // NOLINT(bugprone-unchecked-optional-access): one of the two is set.
    return {plugin, OptionValues(plugin, config.options, get_preset_settings(policy, config.options)), task,
            get_encoder_seed(encoder_run_seed)};
  }

  Registry* registry;
  RunConfig config;
  std::uint64_t encoder_run_seed = config.seed;
  Plugin domain, policy;
  std::optional<Plugin> encoder;
  std::optional<SavedRun> encoder_run;
};

DialogueSystem::DialogueSystem(Registry& registry, RunConfig config)
    : DialogueSystem(ResolvedPlugins(registry, std::move(config))) {
  for (const std::string& task_id : config_.train_on) add_training_system(registry, task_id);
  check_budget();
}

DialogueSystem::DialogueSystem(const ResolvedPlugins& plugins)
    : config_(plugins.config),
      encoder_provenance_(plugins.encoder_run.transform(&SavedRun::get_encoder_provenance)),
      task_(plugins.domain, config_.task, config_.options),
      encoder_(plugins.create_encoder(task_)),
      agent_(plugins.policy,
             OptionValues(plugins.policy, config_.options, get_preset_settings(encoder_.plugin(), config_.options)),
             task_, encoder_.abi_features(), get_policy_seed(config_.seed)) {
  const dg_budget budget = task_.default_budget();
  if (!config_.train_is_set) config_.train = budget.train;
  if (!config_.test_is_set) config_.test = budget.test;
  config_.train_is_set = config_.test_is_set = true;
}

void DialogueSystem::add_training_system(Registry& registry, const std::string& task_id) {
  RunConfig config = config_;
  config.train_on.clear();
  config.task = task_id;
  if (registry.find_domain(task_id).id() != task_.plugin().id()) {
    std::erase_if(config.options, [](const auto& option) { return option.first.starts_with("task."); });
  }
  training_systems_.emplace_back(new DialogueSystem(ResolvedPlugins(registry, std::move(config))));
  DialogueSystem& other = *training_systems_.back();
  if (has_same_shape(other)) return;
  if (const Plugin* plugin = find_unportable_plugin()) {
    throw BadInput("cannot train on {} for {}: they have other observations or actions, and {} is not portable",
                   task_id, config_.task, plugin->title());
  }
  // Even a portable plugin may reject a task of another kind, and that must show before training.
  try {
    Agent(agent_.plugin(), agent_.options(), task_, encoder_.abi_features(), 0).load(other.agent_.save());
  } catch (const BadInput& error) {
    throw BadInput("cannot train on {} for {}: {}", task_id, config_.task, error.what());
  }
}

void DialogueSystem::check_budget() const {
  if (!agent_.learns()) return;
  const std::size_t pretraining_count = get_encoder_pretraining_count();
  if (pretraining_count > config_.train) {
    throw BadInput("encoder.pretrain is {}, more than the {} training dialogues that it is part of", pretraining_count,
                   config_.train);
  }
  if (get_demonstration_count() > config_.train - pretraining_count) {
    throw BadInput("policy.{} is {}, more than the {} training dialogues that are left for it", demonstrations_option,
                   get_demonstration_count(), config_.train - pretraining_count);
  }
  const std::size_t remaining = config_.train - pretraining_count - get_demonstration_count();
  if (get_expert_dialogue_count() > remaining) {
    throw BadInput("policy.{} is {}, more than the {} training dialogues that are left for it", expert_dialogues_option,
                   get_expert_dialogue_count(), remaining);
  }
}

const Plugin* DialogueSystem::find_unportable_plugin() const {
  if (!agent_.learns()) return nullptr;
  if (!agent_.is_portable()) return &agent_.plugin();
  return encoder_.trains() && !encoder_.is_portable() ? &encoder_.plugin() : nullptr;
}

std::size_t DialogueSystem::get_encoder_pretraining_count() const {
  return static_cast<std::size_t>(encoder_.trains() ? encoder_.options().number("pretrain") : 0);
}

std::size_t DialogueSystem::get_demonstration_count() const {
  return host::get_demonstration_count(agent_, first_training_task());
}

std::size_t DialogueSystem::get_expert_dialogue_count() const {
  return host::get_expert_dialogue_count(agent_, first_training_task());
}

bool DialogueSystem::has_same_shape(const DialogueSystem& other) const {
  return get_task_shape(task_.spec()) == get_task_shape(other.task_.spec());
}

void DialogueSystem::replace_state(std::string_view encoder_state, std::string_view policy_state) {
  const std::uint64_t run_seed = encoder_provenance_ ? encoder_provenance_->seed : config_.seed;
  Encoder encoder(encoder_.plugin(), encoder_.options(), task_, get_encoder_seed(run_seed));
  // The old agent is destroyed before the encoder whose layout it may point into.
  agent_ = Agent(agent_.plugin(), agent_.options(), task_, encoder.abi_features(), get_policy_seed(config_.seed));
  encoder_ = std::move(encoder);
  encoder_.load(encoder_state);
  agent_.load(policy_state);
}

std::unique_ptr<DialogueSystem> DialogueSystem::load(Registry& registry, const SavedRun& saved,
                                                     const std::string& task_id, const Overrides& task_options) {
  RunConfig config = saved.get_config();
  registry.require_trusted(config.encoder);
  registry.require_trusted(config.policy);
  if (!task_id.empty()) {
    const bool is_same_domain = get_domain_name(task_id) == get_domain_name(config.task);
    config.task = task_id;
    drop_task_options(config.options, is_same_domain);
  }
  for (const auto& [key, value] : task_options) {
    if (!key.starts_with("task.")) throw BadInput("{} cannot change in a saved run; only task.* options can", key);
    config.set(key, value);
  }
  const std::size_t dialogue_count = saved.checkpoint().dialogue_lengths.size();
  if (dialogue_count < config.train) {
    registry.warn(format_text("{} is unfinished, at {} of {} training dialogues; `dialgym run --resume` continues it",
                              saved.directory().string(), dialogue_count, config.train));
  }
  ResolvedPlugins plugins(registry, config);
  plugins.encoder_run_seed = saved.get_encoder_run_seed();
  std::unique_ptr<DialogueSystem> system(new DialogueSystem(plugins));
  if (const Plugin* plugin = system->find_unportable_plugin()) saved.require_same_shape(system->task_.spec(), *plugin);
  saved.load_state(system->encoder_, saved.checkpoint().encoder_state);
  saved.load_state(system->agent_, saved.checkpoint().policy_state);
  system->config_.train = dialogue_count;
  system->encoder_provenance_ = saved.identity().saved_encoder;
  return system;
}

RunIdentity DialogueSystem::make_identity() const {
  RunIdentity identity = host::make_identity(task_, config_);
  identity.add_plugin(encoder_);
  identity.add_plugin(agent_);
  identity.learns = agent_.learns();
  identity.shape = get_task_shape(task_.spec());
  if (encoder_provenance_) identity.set_saved_encoder(*encoder_provenance_);
  for (const std::unique_ptr<DialogueSystem>& other : training_systems_) {
    identity.train_on.push_back(make_task_identity(other->task_));
    if (other->task_.spec().leaks_hidden_state) identity.leaks_hidden_state = true;
  }
  return identity;
}

}  // namespace dialgym::host
