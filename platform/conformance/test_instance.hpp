// An encoder or a policy under test. Both map rows to rows and may be trainable, so one set of checks serves both.
#pragma once

#include <functional>
#include <memory>

#include "guarded_buffer.hpp"
#include "platform/runtime/loader/registry.hpp"
#include "platform/runtime/training/batch_encoder.hpp"
#include "platform/runtime/training/chosen_actions.hpp"

namespace dialgym::host {

struct SampleTurn {
  std::size_t dialogue;
  std::vector<float> input;  // An observation for an encoder, features for a policy.
  std::vector<std::uint8_t> mask;
  std::vector<dg_heard_item> heard;
  std::int32_t previous_action;
  std::uint64_t random_key;
  // For a policy that chooses acts or sets: an environment that stays at this turn, and its acts.
  std::shared_ptr<const Environment> environment{};
  dg_turn_acts acts{};
};

// Time-major: element t has turn t of each dialogue that is long enough.
using SampleDialogues = std::vector<std::vector<SampleTurn>>;

class TestInstance;

// The buffers of one call. `memory` is zero-initialized.
struct GuardedBatch {
  GuardedBatch(const TestInstance& instance, std::span<const SampleTurn> rows, bool is_exploring);

  std::span<const SampleTurn> turns;
  bool exploring;
  GuardedBuffer<float> inputs, memory, features, beliefs;
  GuardedBuffer<std::int32_t> actions;
  std::vector<std::uint8_t> masks;
  std::vector<std::int32_t> previous_actions;
  std::vector<std::uint64_t> random_keys;
  HeardTurns heard;
  std::vector<dg_turn_acts> turn_acts;
  ChosenActions chosen_actions;
};

class TestInstance {
 public:
  virtual ~TestInstance() = default;

  virtual bool is_policy() const = 0;
  virtual std::size_t output_width() const = 0;
  virtual std::size_t memory_width() const = 0;
  // With random actions.
  virtual SampleDialogues sample_dialogues(std::size_t dialogue_count) const = 0;
  // Calls `encode` or `act`.
  virtual void run_batch(GuardedBatch& batch) const = 0;
  // After run_batch: the features and then any beliefs, or a number for each action. Throws ConformanceError unless
  // they are valid.
  virtual std::vector<float> read_outputs(GuardedBatch& batch) const = 0;

  virtual bool is_trainable() const = 0;
  // Trains briefly, starting at training dialogue `first_dialogue`. Returns the index of the next dialogue.
  virtual std::size_t train(std::size_t first_dialogue) = 0;
  // Retrains a policy on its stored dialogues, as a run does after an update of the encoder.
  virtual void rebuild() {}
  virtual std::string save() const = 0;
  virtual void load(std::string_view bytes) = 0;
};

// Every instance has the same seed. A policy gets its default encoder.
std::unique_ptr<TestInstance> make_test_instance(Registry& registry, const Plugin& plugin, const Task& task,
                                                 const Overrides& options);

using InstanceFactory = std::function<std::unique_ptr<TestInstance>()>;

void check_instances(const InstanceFactory& make_instance, const CheckReporter& reporter);

}  // namespace dialgym::host
