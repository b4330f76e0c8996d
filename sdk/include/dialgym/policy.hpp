// Writing a policy: derive from Policy or LearningPolicy, take a `const Setup&` in the constructor,
// and export the class with policy<T>(). Report an error by throwing.
// A class that learned from dialogues before the run also defines `std::size_t get_pretraining_dialogues() const`;
// see abi/pretrained.h.
#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

#include "abi/corpus.h"
#include "abi/learning.h"
#include "abi/pretrained.h"
#include "actions.hpp"
#include "bytes.hpp"
#include "error.hpp"
#include "plugin.hpp"
#include "random.hpp"
#include "rows.hpp"

namespace dialgym {

// One decision in each of several dialogues; see dg_agent_batch.
struct PolicyBatch {
  std::size_t count;
  bool exploring;
  Rows<const float> features;
  Rows<const std::uint8_t> masks;
  std::span<const std::int32_t> previous_actions;
  std::span<const std::uint64_t> random_keys;
  Rows<float> memory;
  std::span<std::int32_t> actions;
  std::span<const dg_turn_acts> turns{};  // With DG_CHOOSES_ACTS.
  dg_action_sink sink{};

  // Instead of writing actions[row]. They need DG_CHOOSES_ACTS and DG_CHOOSES_SETS respectively.
  void choose_act(std::size_t row, std::string_view act) const {
    if (sink.write_act == nullptr) throw std::logic_error("choose_act needs the requirement DG_CHOOSES_ACTS");
    sink.write_act(sink.context, row, act.data(), act.size());
  }
  void choose_set(std::size_t row, ActionSet indexes) const {
    if (sink.write_set == nullptr) throw std::logic_error("choose_set needs the requirement DG_CHOOSES_SETS");
    sink.write_set(sink.context, row, indexes.data(), indexes.size());
  }
};

// Finished dialogues, with a row for each turn; see dg_dialogues.
struct Dialogues {
  std::size_t count;
  std::span<const std::size_t> offsets;  // One more than `count`.
  Rows<const float> features;
  Rows<const std::uint8_t> masks;
  std::span<const std::int32_t> actions;
  std::span<const float> rewards;
  PackedActions chosen_actions{};  // With DG_CHOOSES_ACTS or DG_CHOOSES_SETS.
};

class Policy {
 public:
  virtual ~Policy() = default;

  // Floats that the host keeps for each dialogue.
  virtual std::size_t memory_width() const { return 0; }
  // Called from several threads at once.
  virtual void act(const PolicyBatch& batch) const = 0;
};

// See abi/learning.h.
class LearningPolicy : public Policy {
 public:
  virtual std::size_t dialogues_per_update() const = 0;
  virtual void observe(const Dialogues& dialogues) = 0;
  virtual void update(Metrics metrics) = 0;
  virtual void forget() = 0;
  virtual void save(Writer& writer) const = 0;
  virtual void load(Reader& reader) = 0;
};

// See abi/corpus.h.
class PretrainingPolicy : public LearningPolicy {
 public:
  virtual void pretrain(const dg_corpus& corpus, Metrics metrics) = 0;
};

// One of the allowed actions, uniformly.
inline std::int32_t random_action(std::span<const std::uint8_t> mask, Random& random) {
  std::size_t allowed = 0;
  for (const std::uint8_t entry : mask) allowed += entry;
  // Counting without a branch is several times faster than searching an unpredictable mask.
  const std::size_t chosen = random.below(allowed);
  std::size_t seen = 0;
  std::int32_t action = 0;
  for (const std::uint8_t entry : mask) action += (seen += entry) <= chosen ? 1 : 0;
  return action;
}

namespace detail {

struct PolicyHandle {
  std::unique_ptr<Policy> policy;
  std::size_t feature_width;
  std::size_t action_count;
  std::size_t memory_width = policy->memory_width();

  static const PolicyHandle& of(const dg_agent* handle) { return *reinterpret_cast<const PolicyHandle*>(handle); }
  static LearningPolicy& learner(const dg_agent* handle) { return static_cast<LearningPolicy&>(*of(handle).policy); }
};

template <class T>
inline constexpr dg_agent_functions agent_functions{
    .size = sizeof(dg_agent_functions),
    .create =
        [](const dg_setup* setup, dg_agent** handle, dg_error* error) {
          return guarded(error, [&] {
            *handle = reinterpret_cast<dg_agent*>(new PolicyHandle{std::make_unique<T>(from_abi(*setup)),
                                                                   setup->input->width, setup->task->action_count});
          });
        },
    .destroy = [](dg_agent* handle) { delete &PolicyHandle::of(handle); },
    .memory_width = [](const dg_agent* handle) { return PolicyHandle::of(handle).memory_width; },
    .act =
        [](const dg_agent* handle, const dg_agent_batch* batch, dg_error* error) {
          const PolicyHandle& self = PolicyHandle::of(handle);
          const std::size_t count = batch->count;
          const dg_agent_batch whole = read_sized(*batch);
          return guarded(error, [&] {
            self.policy->act({count, batch->exploring, Rows<const float>(batch->features, count, self.feature_width),
                              Rows<const std::uint8_t>(batch->masks, count, self.action_count),
                              std::span(batch->previous_actions, count), std::span(batch->random_keys, count),
                              Rows<float>(batch->memory, count, self.memory_width), std::span(batch->actions, count),
                              std::span(whole.turns, whole.turns == nullptr ? 0 : count), whole.sink});
          });
        },
};

inline constexpr dg_learning_functions learning_functions{
    .size = sizeof(dg_learning_functions),
    .dialogues_per_update = [](const dg_agent* handle) { return PolicyHandle::learner(handle).dialogues_per_update(); },
    .observe =
        [](dg_agent* handle, const dg_dialogues* dialogues, dg_error* error) {
          const PolicyHandle& self = PolicyHandle::of(handle);
          const std::size_t turns = dialogues->offsets[dialogues->count];
          const dg_dialogues whole = read_sized(*dialogues);
          return guarded(error, [&] {
            PolicyHandle::learner(handle).observe(
                {dialogues->count, std::span(dialogues->offsets, dialogues->count + 1),
                 Rows<const float>(dialogues->features, turns, self.feature_width),
                 Rows<const std::uint8_t>(dialogues->masks, turns, self.action_count),
                 std::span(dialogues->actions, turns), std::span(dialogues->rewards, turns),
                 PackedActions{{whole.packed_actions, whole.word_count}}});
          });
        },
    .update =
        [](dg_agent* handle, dg_metrics metrics, dg_error* error) {
          return guarded(error, [&] { PolicyHandle::learner(handle).update(Metrics(metrics)); });
        },
    .forget = [](dg_agent* handle,
                 dg_error* error) { return guarded(error, [&] { PolicyHandle::learner(handle).forget(); }); },
    .save = [](const dg_agent* handle, dg_sink bytes,
               dg_error* error) { return save(PolicyHandle::learner(handle), bytes, error); },
    .load = [](dg_agent* handle, const void* bytes, std::size_t count,
               dg_error* error) { return load(PolicyHandle::learner(handle), bytes, count, error); },
};

inline constexpr dg_pretraining_functions pretraining_functions{
    .size = sizeof(dg_pretraining_functions),
    .pretrain =
        [](dg_agent* handle, const dg_corpus* corpus, dg_metrics metrics, dg_error* error) {
          auto& policy = static_cast<PretrainingPolicy&>(PolicyHandle::learner(handle));
          return guarded(error, [&] { policy.pretrain(*corpus, Metrics(metrics)); });
        },
};

}  // namespace detail

template <std::derived_from<Policy> T>
Plugin policy(About about) {
  Plugin plugin{DG_PLUGIN_POLICY, std::move(about), &detail::agent_functions<T>};
  if constexpr (std::derived_from<T, LearningPolicy>) {
    plugin.extensions.push_back({DG_EXTENSION_LEARNING, &detail::learning_functions});
  }
  if constexpr (std::derived_from<T, PretrainingPolicy>) {
    plugin.extensions.push_back({DG_EXTENSION_PRETRAINING, &detail::pretraining_functions});
  }
  if constexpr (requires { &T::get_pretraining_dialogues; }) {
    static constexpr dg_pretrained_functions table{sizeof table, [](const void* instance) -> std::size_t {
                                                     const Policy& base =
                                                         *static_cast<const detail::PolicyHandle*>(instance)->policy;
                                                     return static_cast<const T&>(base).get_pretraining_dialogues();
                                                   }};
    plugin.extensions.push_back({DG_EXTENSION_PRETRAINED, &table});
  }
  return plugin;
}

}  // namespace dialgym
