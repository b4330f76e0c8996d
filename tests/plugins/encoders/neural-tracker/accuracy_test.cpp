#include <memory>
#include <string>

#include <gmock/gmock.h>

#include "goal_accuracy.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/training/trainer.hpp"

namespace dialgym::host {
namespace {

struct TrackerAccuracy : testing::Test {
  std::unique_ptr<DialogueSystem> train_system(const std::string& training_task, const std::string& task,
                                               const Overrides& options = {}) {
    auto system = std::make_unique<DialogueSystem>(registry, RunConfig{.task = task,
                                                                       .encoder = "neural-tracker",
                                                                       .policy = "lspi",
                                                                       .seed = 101,
                                                                       .train = 400,
                                                                       .train_is_set = true,
                                                                       .train_on = {training_task},
                                                                       .options = options});
    for (Trainer trainer(*system, 1); !trainer.is_finished();) trainer.run_iteration();
    return system;
  }

  Registry registry = open_registry();
};

TEST_F(TrackerAccuracy, IsAboveTheFocusTrackersOnHeldOutDialogues) {
  const auto [encoder, focus] = measure_goal_accuracy(*train_system("demo/ser45", "demo/ser45"), 101, 400);
  EXPECT_GT(encoder.all_turns, focus.all_turns + 0.03);
  EXPECT_GT(encoder.last_turn, focus.last_turn + 0.03);
}

// ser30 has one hypothesis of score 1, and env6 has up to six.
TEST_F(TrackerAccuracy, IsAboveTheFocusTrackersOnAnotherChannel) {
  const auto [encoder, focus] = measure_goal_accuracy(*train_system("demo/ser30", "demo/env6"), 101, 400);
  EXPECT_GT(encoder.all_turns, focus.all_turns);
}

TEST_F(TrackerAccuracy, WithoutCountsDoesNotDependOnWhichValuesUsersHave) {
  const auto system = train_system("demo/ser30", "demo/ser30", {{"encoder.count_values", "false"}});
  EXPECT_EQ(measure_goal_accuracy(*system, 101, 200, {.reverses_values = true}).encoder.all_turns,
            measure_goal_accuracy(*system, 101, 200).encoder.all_turns);
}

}  // namespace
}  // namespace dialgym::host
