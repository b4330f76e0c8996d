#include <algorithm>
#include <array>
#include <cmath>
#include <thread>
#include <utility>

#include <gmock/gmock.h>

#include "plugins/policies/policy_testing.hpp"
#include "slot-shared/slot_shared.hpp"
#include "slot-shared/targets.hpp"

namespace dialgym::slot_shared {
namespace {

using policy_testing::Dataset;

// Each slot has one feature, "is unknown", and one question. The last action finishes.
TaskSpec make_form_task(std::size_t slots) {
  TaskSpec task{.id = "form", .max_turns = 10};
  for (std::int32_t slot = 0; std::cmp_less(slot, slots); ++slot) {
    const std::string name = std::to_string(slot);
    task.slots.push_back({name, DG_NONE, true});
    task.actions.push_back({"ask_" + name, "ask", slot});
    task.observation.add(name, DG_GROUP_REALS, {name + ".unknown"}).slot = slot;
  }
  task.actions.push_back({"finish", "finish"});
  task.observation.add("unknown", DG_GROUP_REALS, {"unknown"});
  return task;
}

// The last feature counts the unknown slots, which their pooled maximum cannot.
std::vector<float> make_features(std::vector<float> unknown) {
  unknown.push_back(static_cast<float>(std::ranges::count(unknown, 1)));
  return unknown;
}

// Random play, in which a question costs 1, and finishing earns 10 if nothing is unknown.
Dataset make_form_dataset(std::size_t slots, std::size_t count) {
  Dataset dataset{slots + 1, slots + 1};
  const std::vector<std::uint8_t> mask(slots + 1, 1);
  for (Random random(count); dataset.dialogue_count() < count; dataset.end_dialogue()) {
    std::vector<float> unknown(slots);
    for (float& flag : unknown) flag = random.chance(0.4) ? 1 : 0;
    for (std::size_t action = 0; (action = random.below(slots + 1)) < slots; unknown[action] = 0) {
      dataset.add_turn(make_features(unknown), mask, static_cast<std::int32_t>(action), -1);
    }
    dataset.add_turn(make_features(unknown), mask, static_cast<std::int32_t>(slots),
                     std::ranges::contains(unknown, 1) ? 0 : 10);
  }
  return dataset;
}

SlotShared make_learner(std::size_t slots, const std::string& overrides = "") {
  const TaskSpec task = make_form_task(slots);
  return policy_testing::make_policy<SlotShared>(task.observation, task, overrides);
}

TEST(SlotShared, FindsTheOptimalValuesFromRandomPlay) {
  SlotShared learner = make_learner(2, "gap=0 discount=1 warm_up=0 lambda=0");
  make_form_dataset(2, 1000).train(learner);
  const std::array<std::uint8_t, 3> mask{1, 1, 1};
  const auto near = [](const std::vector<float>& values) {
    return testing::Pointwise(testing::FloatNear(0.2F), values);
  };
  EXPECT_THAT(learner.get_q_values(make_features({0, 0}), mask), near({9, 9, 10}));
  EXPECT_THAT(learner.get_q_values(make_features({1, 0}), mask), near({9, 8, 0}));
  EXPECT_THAT(learner.get_q_values(make_features({1, 1}), mask), near({8, 8, 0}));
}

TEST(SlotShared, GeneralisesToMoreSlots) {
  SlotShared trained = make_learner(3);
  make_form_dataset(3, 600).train(trained);
  SlotShared larger = make_learner(7);
  policy_testing::load_state(larger, policy_testing::save_state(trained));
  for (std::int32_t unknown = 0; unknown <= 7; ++unknown) {
    Dataset state{8, 8};
    std::vector<float> features(7);
    if (unknown < 7) features[unknown] = 1;
    state.add_turn(make_features(features), std::vector<std::uint8_t>(8, 1), 0, 0);
    EXPECT_THAT(state.select_actions(larger, false), testing::ElementsAre(unknown));
  }
}

TEST(SlotShared, ResumesBitForBit) {
  const Dataset dataset = make_form_dataset(3, 60);
  SlotShared uninterrupted = make_learner(3);
  dataset.train(uninterrupted, 0, 30);
  SlotShared resumed = make_learner(3);
  policy_testing::load_state(resumed, policy_testing::save_state(uninterrupted));
  dataset.train(uninterrupted, 30, 60);
  dataset.train(resumed, 30, 60);
  EXPECT_TRUE(policy_testing::save_state(resumed) == policy_testing::save_state(uninterrupted));
}

// Starts a thread for each index, from the last to the first.
dg_status run_on_new_threads(std::size_t thread_count, std::size_t count, dg_loop_body body, dg_error* /*error*/) {
  EXPECT_LE(count, thread_count);
  std::vector<std::jthread> threads;
  while (count-- > 0) {
    threads.emplace_back([body, index = count] {
      dg_error error;
      EXPECT_EQ(body.call(body.context, index, &error), DG_OK);
    });
  }
  return DG_OK;
}

TEST(SlotShared, LearnsTheSameAtEveryThreadCount) {
  const Dataset dataset = make_form_dataset(3, 20);
  // One batch, which is fewer than the segments; the default; and more than one round of targets.
  for (const char* overrides : {"members=5 samples=1", "members=3", "members=4 samples=450"}) {
    SlotShared serial = make_learner(3, overrides);
    dataset.train(serial);
    for (const std::size_t thread_count : {2, 3, 8}) {
      SlotShared parallel = make_learner(3, overrides);
      parallel.set_executor(Executor({thread_count, run_on_new_threads}));
      dataset.train(parallel);
      EXPECT_TRUE(policy_testing::save_state(parallel) == policy_testing::save_state(serial))
          << overrides << ", thread_count=" << thread_count;
    }
  }
}

TEST(SlotShared, RejectsAStateOfAnotherShape) {
  SlotShared other = make_learner(4, "share=false");
  EXPECT_THAT([&] { policy_testing::load_state(other, policy_testing::save_state(make_learner(3, "share=false"))); },
              testing::ThrowsMessage<BadInput>(testing::HasSubstr("4 general actions")));
}

TEST(SlotShared, RejectsOrToleratesADamagedReplayBuffer) {
  const char* tiny = "slot_units=1 context_units=1 members=1 samples=1";
  const Dataset dataset = make_form_dataset(3, 10);
  SlotShared trained = make_learner(3, tiny);
  dataset.train(trained);
  const std::string state = policy_testing::save_state(trained);
  std::size_t rejected_count = 0;
  for (std::size_t offset = 0; offset < state.size(); ++offset) {
    std::string damaged = state;
    damaged[offset] = static_cast<char>(damaged[offset] ^ 0x41);
    SlotShared learner = make_learner(3, tiny);
    try {
      policy_testing::load_state(learner, damaged);
    } catch (const BadInput&) {
      ++rejected_count;
      continue;
    }
    dataset.train(learner);
    EXPECT_THAT(dataset.select_actions(learner, false), testing::Each(testing::AllOf(testing::Ge(0), testing::Le(3))));
  }
  EXPECT_GT(rejected_count, state.size() / 10);
}

TEST(Targets, FollowTheirFormula) {
  constexpr Shape shape{.general_actions = 3};
  const std::array<float, 3> mask{1, 1, 0};
  const Episode episode{.actions = {0, 1}, .rewards = {-1, 8}};
  const std::array states{State{mask.data(), 0}, State{mask.data(), 0}};
  const std::array values{0.4F, 0.1F, 0.9F, 0.6F, 0.5F, 0.9F};
  std::vector<Sample> samples;
  append_samples(
      {.reward_scale = 10, .cost_scale = 0.5F, .discount = 0.9F, .lambda = 0.5F, .trace_cut = 0.1F, .gap = 0.2F}, shape,
      episode, states, values, samples);
  ASSERT_EQ(samples.size(), 2);
  // The last action has a regret of 0.1 among the allowed actions.
  const double last = 0.8 - (0.2 * 0.1);
  EXPECT_NEAR(samples[0].target, last, 1e-6);
  EXPECT_NEAR(samples[1].target, -0.05 + (0.9 * (0.6 + (0.5 * std::exp(-1) * (last - 0.5)))), 1e-6);
}

}  // namespace
}  // namespace dialgym::slot_shared
