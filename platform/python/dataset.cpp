// _native.collect_dataset and collect_acts: the turns of a policy's training dialogues, as arrays or as full acts.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include "bindings.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/env/nearest_sets.hpp"
#include "platform/runtime/support/json.hpp"
#include "platform/runtime/training/clean_targets.hpp"
#include "platform/runtime/training/dialogue_system.hpp"
#include "platform/runtime/training/inference_pipeline.hpp"
#include "platform/runtime/training/rollout_collector.hpp"
#include "platform/text/text_replay.hpp"

namespace dialgym::host::python {
namespace {

using namespace nb::literals;

// Between checks for Ctrl-C.
constexpr std::size_t dialogues_per_block = 32 * RolloutCollector::env_count;

// A policy explores in training dialogues unless it is told not to.
class GreedyActions final : public ActionSource {
 public:
  explicit GreedyActions(const DialogueSystem& system)
      : pipeline_(system.encoder(), system.agent(), RolloutCollector::env_count) {}

  void begin(std::size_t env_index, std::size_t dialogue, std::uint64_t decision_seed) override {
    pipeline_.begin(env_index, dialogue, decision_seed);
  }
  void select_actions(const PendingTurns& turns, std::span<ActionView> actions) override {
    pipeline_.select_actions({turns.envs, turns.buffers, turns.env_indexes, false}, actions);
  }

 private:
  InferencePipeline pipeline_;
};

// Stores rows sparsely until their number is known.
class Dataset {
 public:
  explicit Dataset(const Task& task) : spec_(&task.spec()), has_clean_targets_(task.has(DG_EXTENSION_CLEAN_TARGET)) {}

  void add_dialogue(const Transitions& turns, const EnvInstance& instance) {
    turns_.append(turns);
    episode_starts_.push_back(1);
    episode_starts_.resize(get_turn_count());
    if (spec_->is_multi_binary) add_action_sets(instance);
    if (!has_clean_targets_) return;
    compute_clean_targets(instance.task(), instance.script(), scratch_);
    for (std::size_t offset = 0; offset < scratch_.size(); offset += spec_->observation.width) {
      clean_targets_.add_row(std::span(scratch_).subspan(offset, spec_->observation.width));
    }
  }

  // Of the largest arrays that `to_arrays` would give.
  std::size_t count_bytes() const {
    const std::size_t float_count = spec_->observation.width * (has_clean_targets_ ? 2 : 1);
    return get_turn_count() * ((float_count * sizeof(float)) + spec_->actions.size());
  }

  nb::dict to_arrays() const {
    const std::size_t turn_count = get_turn_count();
    nb::dict arrays;
    arrays["observations"] = expand_rows(turns_.observations);
    if (has_clean_targets_) arrays["clean_targets"] = expand_rows(clean_targets_);
    arrays["action_masks"] = copy_to_array<bool>(turns_.masks, {turn_count, spec_->actions.size()});
    arrays["actions"] = spec_->is_multi_binary
                            ? copy_to_array<std::int8_t>(action_sets_, {turn_count, spec_->actions.size()})
                            : copy_to_array<std::int64_t>(turns_.policy_actions, {turn_count});
    arrays["rewards"] = copy_to_array<float>(turns_.rewards, {turn_count});
    arrays["episode_starts"] = copy_to_array<bool>(episode_starts_, {turn_count});
    return arrays;
  }

 private:
  std::size_t get_turn_count() const { return turns_.rewards.size(); }

  // The record has no set for an expert's step or a full act.
  void add_action_sets(const EnvInstance& instance) {
    const auto nearest_sets = compute_nearest_sets(instance);
    for (auto nearest_set = nearest_sets.begin(); const ActionView action : instance.chosen_actions()) {
      const ActionSet indexes = std::holds_alternative<ActionSet>(action) ? std::get<ActionSet>(action) : *nearest_set;
      ++nearest_set;
      action_sets_.resize(action_sets_.size() + spec_->actions.size());
      const std::span flags = std::span(action_sets_).last(spec_->actions.size());
      for (const std::int32_t index : indexes) flags[static_cast<std::size_t>(index)] = 1;
    }
  }

  nb::object expand_rows(const SparseMatrix& matrix) const {
    const std::size_t width = spec_->observation.width;
    const Array<float> array({get_turn_count(), width});
    for (std::size_t turn = 0; turn < get_turn_count(); ++turn) {
      matrix.view().expand(turn, array.values.subspan(turn * width, width));
    }
    return array.object;
  }

  const TaskSpec* spec_;
  bool has_clean_targets_;
  Transitions turns_;
  SparseMatrix clean_targets_;
  std::vector<std::uint8_t> episode_starts_, action_sets_;
  std::vector<float> scratch_;
};

std::unique_ptr<DialogueSystem> create_system(Registry& registry, const RunConfig& config) {
  if (is_path(config.policy) && std::filesystem::is_directory(config.policy)) {
    const SavedRun run(config.policy);
    const bool is_same_task = run.identity().task.id == config.task;
    return DialogueSystem::load(registry, run, is_same_task ? "" : config.task, config.options);
  }
  if (registry.find(DG_PLUGIN_POLICY, config.policy).extension<void>(DG_EXTENSION_LEARNING) != nullptr) {
    throw BadInput("policy is '{}', which must be trained first; give the directory of a run that uses it",
                   config.policy);
  }
  return std::make_unique<DialogueSystem>(registry, config);
}

void require_memory(double byte_count, std::size_t dialogue_count) {
  const double memory_bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (byte_count <= memory_bytes) return;
  throw BadInput("dialogues is {}, whose arrays would take about {:.0f} GB, and this machine has {:.0f} GB",
                 dialogue_count, byte_count / 1e9, memory_bytes / 1e9);
}

// Runs a policy on the first training dialogues of a seed.
class PolicyRunner {
 public:
  PolicyRunner(const std::string& task, const std::filesystem::path& policy, const std::string& seed,
               const Overrides& options)
      : config_{.task = task, .policy = policy, .options = options} {
    config_.set("seed", seed);
    system_ = create_system(registry_, config_);
  }

  const Task& task() const { return system_->task(); }
  std::uint64_t seed() const { return config_.seed; }

  // Calls `add_dialogue` for each dialogue, without the GIL, and `end_block` with the records of each block.
  void run_dialogues(std::size_t dialogue_count, const auto& add_dialogue, const auto& end_block) {
    GreedyActions source(*system_);
    RolloutCollector collector(task());
    for (std::size_t begin = 0; begin < dialogue_count; begin += dialogues_per_block) {
      const std::size_t end = std::min(dialogue_count, begin + dialogues_per_block);
      std::vector<DialogueRecord> records;
      {
        const GilRelease release;
        collector.collect_rollouts(source, {seed(), Split::training, begin, end}, records, add_dialogue, {});
      }
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      end_block(records);
    }
  }

 private:
  RunConfig config_;
  Registry registry_ = open_registry();
  std::unique_ptr<DialogueSystem> system_;
};

nb::dict collect_dataset(const std::string& task, const std::filesystem::path& policy, const std::string& seed,
                         std::size_t dialogue_count, const Overrides& options) {
  PolicyRunner runner(task, policy, seed, options);
  Dataset dataset(runner.task());
  double finished_count = 0;
  runner.run_dialogues(dialogue_count, std::bind_front(&Dataset::add_dialogue, &dataset),
                       [&](std::span<const DialogueRecord> records) {
                         finished_count += static_cast<double>(records.size());
                         const double dialogue_bytes = static_cast<double>(dataset.count_bytes()) / finished_count;
                         require_memory(dialogue_bytes * static_cast<double>(dialogue_count), dialogue_count);
                       });
  return dataset.to_arrays();
}

// Also gives the task's options, which a saved run may have changed.
nb::tuple collect_acts(const std::string& task, const std::filesystem::path& policy, const std::string& seed,
                       std::size_t dialogue_count, const Overrides& options) {
  PolicyRunner runner(task, policy, seed, options);
  runner.task().require(DG_EXTENSION_ACTS, "collect_dialogues");
  std::vector<std::vector<std::string>> dialogues;
  runner.run_dialogues(
      dialogue_count, [](const Transitions& /*turns*/, const EnvInstance& /*instance*/) {},
      [&](std::span<const DialogueRecord> records) {
        for (const DialogueRecord& record : records) {
          const std::uint64_t dialogue_seed = get_dialogue_seed(runner.seed(), Split::training, dialogues.size());
          dialogues.push_back(list_system_acts(runner.task(), dialogue_seed, record.actions));
        }
      });
  return nb::make_tuple(load_json(dump_json(runner.task().options().to_json())), dialogues);
}

}  // namespace

void bind_dataset(nb::module_& module) {
  module.def("collect_dataset", collect_dataset, "task"_a, "policy"_a, "seed"_a, "dialogue_count"_a, "options"_a);
  module.def("collect_acts", collect_acts, "task"_a, "policy"_a, "seed"_a, "dialogue_count"_a, "options"_a);
}

}  // namespace dialgym::host::python
