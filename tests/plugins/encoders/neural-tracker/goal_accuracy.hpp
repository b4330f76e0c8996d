// The joint goal accuracy of an encoder that tracks and of the task's own tracker, on the same test dialogues.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <vector>

#include "platform/runtime/training/dialogue_system.hpp"
#include "platform/runtime/training/inference_pipeline.hpp"
#include "platform/runtime/training/rollout_collector.hpp"

namespace dialgym::host {

// The shares of turns in which the top entry of every constraint slot is that of the clean target. Dontcare counts as
// not mentioned.
struct GoalAccuracy {
  double all_turns = 0, last_turn = 0;
};

struct GoalAccuracies {
  GoalAccuracy encoder, task_tracker;
};

inline std::vector<std::int32_t> find_top_goal(const TaskSpec& task, std::span<const float> belief) {
  std::vector<std::int32_t> goal;
  for (const Group& group : task.observation.groups) {
    if (group.kind != DG_GROUP_VALUES || group.slot == DG_NONE || !task.slots[group.slot].is_constraint) continue;
    const auto top = static_cast<std::int32_t>(std::ranges::max_element(group.of(belief)) - belief.begin());
    goal.push_back(top == group.dontcare_entry ? group.none_entry : top);
  }
  return goal;
}

// Departures from the simulator's habits, which leave the accuracy of the task's tracker as it is.
struct InputShift {
  bool drops_untracked_items = false;  // Such as type=restaurant, with which the simulated user starts.
  bool reverses_values = false;        // Each slot's values change identities, so that rare values become frequent.
};

// The entry that replaces each entry of the observation.
inline std::vector<std::int32_t> make_entry_map(const Layout& layout, InputShift shift) {
  std::vector<std::int32_t> entries(layout.width);
  std::ranges::iota(entries, 0);
  for (const Group& group : layout.groups) {
    if (group.kind != DG_GROUP_VALUES || !shift.reverses_values) continue;
    std::ranges::reverse(group.of(std::span(entries)) | std::views::filter([&](const std::int32_t& entry) {
                           const auto index = &entry - entries.data();
                           return index != group.none_entry && index != group.dontcare_entry;
                         }));
  }
  return entries;
}

inline std::vector<dg_heard_item> shift_items(std::span<const dg_heard_item> heard, InputShift shift,
                                              std::span<const std::int32_t> entry_map) {
  std::vector<dg_heard_item> items;
  for (dg_heard_item item : heard) {
    const bool is_untracked = item.slot == DG_NONE && !item.has_value;
    if (shift.drops_untracked_items && is_untracked && std::ranges::count(heard, item.rank, &dg_heard_item::rank) > 1) {
      continue;
    }
    if (item.entry != DG_NONE) item.entry = entry_map[item.entry];
    items.push_back(item);
  }
  return items;
}

// The system's policy acts on the encoder's belief. The encoder must need clean targets.
inline GoalAccuracies measure_goal_accuracy(const DialogueSystem& system, std::uint64_t seed,
                                            std::size_t dialogue_count, InputShift shift = {}) {
  const Encoder& encoder = system.encoder();
  const TaskSpec& task = system.task().spec();
  InferencePipeline pipeline(encoder, system.agent(), RolloutCollector::env_count);
  TrajectoryBuffer buffer(encoder);
  buffer.set_encoder_trains(true);
  std::vector<DialogueRecord> records;
  RolloutCollector(system.task()).collect_rollouts(pipeline, {seed, Split::test, 0, dialogue_count}, records, buffer);

  const dg_training_turns turns = buffer.get_training_turns(0);
  const std::vector<std::int32_t> entry_map = make_entry_map(task.observation, shift);
  const auto expand_row = [&](SparseRows rows, std::size_t turn, std::span<float> dense) {
    std::ranges::fill(dense, 0.0F);
    for (const auto [entry, value] : std::views::zip(rows.columns(turn), rows.values(turn))) {
      dense[entry_map[entry]] = value;
    }
  };
  GoalAccuracies accuracies;
  std::vector<float> observation(encoder.input_width());
  std::vector<float> clean_target(encoder.input_width());
  for (std::size_t dialogue = 0; dialogue < dialogue_count; ++dialogue) {
    std::vector<float> memory(encoder.memory_width());
    const std::size_t end = turns.dialogue_offsets[dialogue + 1];
    for (std::size_t turn = turns.dialogue_offsets[dialogue]; turn < end; ++turn) {
      expand_row(SparseRows{turns.observations}, turn, observation);
      expand_row(SparseRows{turns.clean_targets}, turn, clean_target);
      const std::vector<dg_heard_item> items = shift_items(row(turns.heard, turn), shift, entry_map);
      const std::array offsets{0UZ, items.size()};
      std::vector<float> belief = observation;
      encoder.track({sizeof(dg_encoder_batch),
                     1,
                     observation.data(),
                     &buffer.transitions().previous_actions[turn],
                     {offsets.data(), items.data()},
                     memory.data(),
                     nullptr},
                    belief);
      const auto add_turn = [&](GoalAccuracy& accuracy, std::span<const float> estimate) {
        if (find_top_goal(task, estimate) != find_top_goal(task, clean_target)) return;
        accuracy.all_turns += 1 / static_cast<double>(turns.count);
        if (turn + 1 == end) accuracy.last_turn += 1 / static_cast<double>(dialogue_count);
      };
      add_turn(accuracies.encoder, belief);
      add_turn(accuracies.task_tracker, observation);
    }
  }
  return accuracies;
}

}  // namespace dialgym::host
