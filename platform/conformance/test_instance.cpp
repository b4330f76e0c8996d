#include "test_instance.hpp"

#include <cmath>

#include <dialgym/policy.hpp>

#include "platform/runtime/training/demonstrations.hpp"
#include "platform/runtime/training/inference_pipeline.hpp"
#include "platform/runtime/training/rollout_collector.hpp"
#include "platform/runtime/training/trajectory_buffer.hpp"

namespace dialgym::host {
namespace {

constexpr std::uint64_t run_seed = 1;
// The size of one training stage: enough to change the outputs, and bounded for a plugin that updates rarely.
constexpr std::size_t max_training_turns = 20'000;
constexpr std::size_t min_training_dialogues = 128;
constexpr std::size_t max_dialogues_per_update = 1024;

// With a `policy`, a turn's input is the encoder's features, and otherwise the observation.
SampleDialogues collect_sample(const Task& task, const Encoder& encoder, const Plugin* policy,
                               std::size_t dialogue_count) {
  Environment environment(task);
  BatchEncoder batch_encoder(encoder, 1);
  SampleDialogues sample;
  for (std::size_t dialogue = 0; dialogue < dialogue_count; ++dialogue) {
    const std::uint64_t seed = get_dialogue_seed(run_seed, Split::validation, dialogue);
    environment.reset(seed);
    batch_encoder.begin(0);
    for (std::size_t turn = 0; environment.running(); ++turn) {
      sample.resize(std::max(sample.size(), turn + 1));
      SampleTurn& entry = sample[turn].emplace_back(
          SampleTurn{.dialogue = dialogue,
                     .previous_action = environment.previous_action(),
                     .random_key = derive_seed(get_decision_seed(run_seed, Split::validation, dialogue), turn)});
      if (policy != nullptr) batch_encoder.add(0, environment);
      entry.input.assign_range(policy != nullptr ? row(batch_encoder.run(), 0) : environment.observation());
      entry.mask.assign_range(environment.mask());
      if (encoder.plugin().needs(DG_NEEDS_HEARD_ACTS)) entry.heard.assign_range(environment.heard());
      if (policy != nullptr && policy->needs(DG_CHOOSES_ACTS | DG_CHOOSES_SETS)) {
        const auto copy = std::make_shared<Environment>(task);
        copy->play(seed, environment.record().actions);
        if (policy->needs(DG_CHOOSES_ACTS)) entry.acts = copy->instance().read_turn_acts();
        entry.environment = copy;
      }
      Random random(entry.random_key);
      environment.step(random_action(entry.mask, random));
    }
  }
  return sample;
}

class EncoderTestInstance final : public TestInstance {
 public:
  EncoderTestInstance(const Plugin& plugin, const Task& task, const Overrides& options)
      : task_(&task), encoder_(plugin, OptionValues(plugin, options), task, get_encoder_seed(run_seed)) {}

  bool is_policy() const override { return false; }
  std::size_t output_width() const override { return encoder_.features().width; }
  std::size_t memory_width() const override { return encoder_.memory_width(); }
  SampleDialogues sample_dialogues(std::size_t dialogue_count) const override {
    return collect_sample(*task_, encoder_, nullptr, dialogue_count);
  }

  void run_batch(GuardedBatch& batch) const override {
    const bool needs_heard_acts = encoder_.plugin().needs(DG_NEEDS_HEARD_ACTS);
    dg_encoder_batch abi_batch{sizeof abi_batch,
                               batch.turns.size(),
                               batch.inputs.data(),
                               batch.previous_actions.data(),
                               needs_heard_acts ? batch.heard.view() : dg_heard_turns{},
                               batch.memory.data()};
    if (encoder_.tracks()) {
      std::ranges::copy(batch.inputs.values(), batch.beliefs.data());
      encoder_.track(abi_batch, batch.beliefs.values());
    }
    abi_batch.features = batch.features.data();
    try {
      encoder_.encode(abi_batch);
    } catch (const std::runtime_error& error) {
      if (std::ranges::all_of(batch.features.values(), [](float value) { return std::isfinite(value); })) throw;
      throw ConformanceError(error.what(),
                             "Keep every feature finite. Most beliefs are exactly 0: check for log(0) and 0/0.");
    }
  }

  std::vector<float> read_outputs(GuardedBatch& batch) const override {
    std::vector<float> features = batch.features.read_checked("its features", output_width());
    if (!encoder_.tracks()) return features;
    const std::vector<float> beliefs = batch.beliefs.read_checked("its beliefs", encoder_.input_width());
    std::vector<float> outputs;
    for (std::size_t index = 0; index < batch.turns.size(); ++index) {
      outputs.append_range(std::span(features).subspan(index * output_width(), output_width()));
      outputs.append_range(std::span(beliefs).subspan(index * encoder_.input_width(), encoder_.input_width()));
    }
    return outputs;
  }

  bool is_trainable() const override { return encoder_.trains(); }

  std::size_t train(std::size_t first_dialogue) override {
    const std::size_t new_turn_count = std::min(encoder_.turns_until_update(), max_training_turns);
    if (new_turn_count == 0) return first_dialogue;
    TrajectoryBuffer buffer(encoder_);
    buffer.set_encoder_trains(true);
    RolloutCollector collector(*task_);
    RandomActions random_actions;
    std::vector<DialogueRecord> records;
    const auto collect_until = [&](std::size_t end) {
      collector.collect_rollouts(random_actions, {run_seed, Split::training, records.size(), end}, records, buffer);
    };
    collect_until(first_dialogue);
    const std::size_t first_new_turn = buffer.turn_count();
    while (buffer.turn_count() < first_new_turn + new_turn_count) collect_until(records.size() + 1);
    encoder_.train(buffer.get_training_turns(first_new_turn));
    return buffer.dialogue_count();
  }

  std::string save() const override { return encoder_.save(); }
  void load(std::string_view bytes) override { encoder_.load(bytes); }

 private:
  const Task* task_;
  Encoder encoder_;
};

class PolicyTestInstance final : public TestInstance {
 public:
  PolicyTestInstance(const Plugin& policy, const Plugin& encoder, const Task& task, const Overrides& options)
      : task_(&task),
        encoder_(encoder, OptionValues(encoder, options, get_preset_settings(policy, options)), task,
                 get_encoder_seed(run_seed)),
        agent_(policy, OptionValues(policy, options), task, encoder_.abi_features(), get_policy_seed(run_seed)),
        buffer_(encoder_) {}

  bool is_policy() const override { return true; }
  std::size_t output_width() const override { return 1; }
  std::size_t memory_width() const override { return agent_.memory_width(); }
  SampleDialogues sample_dialogues(std::size_t dialogue_count) const override {
    return collect_sample(*task_, encoder_, &agent_.plugin(), dialogue_count);
  }

  void run_batch(GuardedBatch& batch) const override {
    agent_.act({sizeof(dg_agent_batch), batch.turns.size(), batch.exploring,
                agent_.reads_features() ? batch.inputs.data() : nullptr, batch.masks.data(),
                batch.previous_actions.data(), batch.random_keys.data(), batch.memory.data(), batch.actions.data(),
                agent_.plugin().needs(DG_CHOOSES_ACTS) ? batch.turn_acts.data() : nullptr,
                batch.chosen_actions.make_sink(agent_.plugin(), batch.actions.values())});
  }

  std::vector<float> read_outputs(GuardedBatch& batch) const override {
    std::vector<float> outputs;
    for (const std::int32_t action : batch.actions.read_checked("its actions", 1)) {
      if (const ActionView chosen = batch.chosen_actions[outputs.size()];
          !std::holds_alternative<std::int32_t>(chosen)) {
        outputs.push_back(check_set_or_act(chosen, batch.turns[outputs.size()].environment->instance()));
        continue;
      }
      if (action != DG_ACTION_EXPERT || !agent_.plugin().needs(DG_NEEDS_EXPERT)) {
        check_action_allowed(action, batch.turns[outputs.size()].mask);
      }
      outputs.push_back(static_cast<float>(action));
    }
    return outputs;
  }

  bool is_trainable() const override { return agent_.learns(); }

  std::size_t train(std::size_t first_dialogue) override {
    if (first_dialogue == 0) pretrain();
    RolloutCollector collector(*task_);
    InferencePipeline pipeline(encoder_, agent_, RolloutCollector::env_count);
    const std::size_t update_size = std::min(agent_.dialogues_per_update(), max_dialogues_per_update);
    std::vector<DialogueRecord> records;
    std::size_t next_dialogue = first_dialogue;
    for (; next_dialogue < first_dialogue + min_training_dialogues; next_dialogue += update_size) {
      const std::size_t first_new_dialogue = buffer_.dialogue_count();
      collector.collect_rollouts(pipeline, {run_seed, Split::training, next_dialogue, next_dialogue + update_size},
                                 records, buffer_);
      buffer_.pass_to_agent(agent_, first_new_dialogue);
      agent_.update();
    }
    return next_dialogue;
  }

  void rebuild() override {
    if (encoder_.tracks()) return;
    agent_.forget();
    buffer_.pass_to_agent(agent_, 0);
    agent_.update();
  }

  std::string save() const override { return agent_.save(); }
  void load(std::string_view bytes) override { agent_.load(bytes); }

 private:
  void pretrain() {
    if (const dg_corpus* corpus = task_->corpus(false)) agent_.pretrain(*corpus);
    const std::size_t count = std::min(get_demonstration_count(agent_, *task_), min_training_dialogues);
    if (count == 0) return;
    agent_.pretrain(Demonstrations(*task_, {run_seed, Split::training, 0, count}).corpus());
  }

  // Returns a hash of it that a float holds exactly.
  static float check_set_or_act(const ActionView& action, const EnvInstance& instance) {
    if (const auto error = instance.find_action_error(action)) {
      throw ConformanceError(
          "the policy chose an invalid action: " + *error,
          "Choose only what the task's rules and the mask allow, or check with --set task.on_masked=waste.");
    }
    ActionSequence sequence;
    sequence.push_back(action);
    return static_cast<float>(std::hash<std::string>()(sequence.to_text()) % (1U << 24));
  }

  void check_action_allowed(std::int32_t action, std::span<const std::uint8_t> mask) const {
    constexpr const char* fix = "Choose only actions whose entry in that row's mask is 1, exploring or not.";
    const auto index = static_cast<std::size_t>(action);
    if (index >= mask.size()) {
      throw ConformanceError(format_text("action index {} is out of range 0..{}", action, mask.size() - 1), fix);
    }
    if (mask[index] == 0) {
      throw ConformanceError(
          format_text("the policy chose {}, which the mask forbids", task_->spec().actions[index].name), fix);
    }
  }

  const Task* task_;
  Encoder encoder_;
  Agent agent_;
  TrajectoryBuffer buffer_;
};

}  // namespace

GuardedBatch::GuardedBatch(const TestInstance& instance, std::span<const SampleTurn> rows, bool is_exploring)
    : turns(rows),
      exploring(is_exploring),
      inputs(rows.size() * rows.front().input.size()),
      memory(rows.size() * instance.memory_width()),
      features(rows.size() * instance.output_width()),
      beliefs(inputs.values().size()),
      actions(rows.size()) {
  std::ranges::fill(memory.values(), 0.0F);
  float* input = inputs.data();
  for (const SampleTurn& turn : rows) {
    input = std::ranges::copy(turn.input, input).out;
    masks.append_range(turn.mask);
    previous_actions.push_back(turn.previous_action);
    random_keys.push_back(turn.random_key);
    heard.add(turn.heard);
    turn_acts.push_back(turn.acts);
  }
}

std::unique_ptr<TestInstance> make_test_instance(Registry& registry, const Plugin& plugin, const Task& task,
                                                 const Overrides& options) {
  if (plugin.descriptor().kind == DG_PLUGIN_ENCODER)
    return std::make_unique<EncoderTestInstance>(plugin, task, options);
  return std::make_unique<PolicyTestInstance>(plugin, registry.find(DG_PLUGIN_ENCODER, plugin.default_encoder()), task,
                                              options);
}

}  // namespace dialgym::host
