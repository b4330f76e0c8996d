#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <stdexcept>
#include <vector>

#include <dialgym/policy.hpp>

#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/env/environment.hpp"
#include "platform/runtime/results/checkpoint.hpp"
#include "platform/runtime/support/parallel.hpp"

namespace dialgym::host {
namespace {

using testing::ElementsAre;

TEST(ActionSequence, HoldsIndexesSetsAndActsInEveryStoredForm) {
  constexpr std::array members{1, 4};
  ActionSequence actions;
  for (const ActionView action :
       {ActionView(3), ActionView(ActionSet(members)), ActionView(ActionSet()),
        ActionView(std::string_view(R"x(inform(food="a b"))x")), ActionView(std::string_view("")), ActionView(-2)}) {
    actions.push_back(action);
  }
  EXPECT_EQ(actions.size(), 6);
  EXPECT_EQ(actions.to_text(), R"x(3 {1,4} {} "inform(food=\"a b\")" "" -2)x");
  EXPECT_EQ(ActionSequence::from_text(actions.to_text()), actions);
  Checkpoint checkpoint;
  checkpoint.add_dialogue(actions);
  checkpoint.add_dialogue(ActionSequence::from_text("7 8"));
  EXPECT_THAT(checkpoint.get_dialogues(), ElementsAre(actions, ActionSequence::from_text("7 8")));
  EXPECT_TRUE(actions.contains(-2));
  EXPECT_FALSE(actions.contains(4));
}

TEST(ActionSequence, RejectsMalformedInput) {
  for (const char* text : {"", "1 ", " 1", "1  2", "1x", "{1", "{1,}", "\"open", "-2147483648", "99999999999"}) {
    EXPECT_THROW(ActionSequence::from_text(text), BadInput) << text;
  }
  const ActionSequence actions = ActionSequence::from_text("{1,2,3}");
  for (std::size_t size = 1; size < actions.words().size(); ++size) {
    EXPECT_THROW(ActionSequence::from_words(actions.words().first(size)), BadInput);
  }
}

TEST(FunctionTable, AcceptsASmallerOrALargerTable) {
  int function = 0;
  struct Table {
    std::size_t size;
    void *first, *second, *third;
  } table{2 * sizeof(void*), &function, &function, &function};
  constexpr TableLayout layout{.required_count = 1, .size = 3 * sizeof(void*)};
  EXPECT_THAT(copy_function_table(&table, layout), testing::Optional(ElementsAre(testing::_, &function, nullptr)));
  table.size = sizeof table;
  EXPECT_THAT(copy_function_table(&table, layout), testing::Optional(ElementsAre(testing::_, &function, &function)));
  table.size = sizeof table.size;
  EXPECT_FALSE(copy_function_table(&table, layout));
}

TEST(ParallelFor, CallsEachIndexOnceAndRethrows) {
  for (const std::size_t thread_count : {0, 1, 2, 64}) {
    std::vector<std::atomic<int>> call_counts(1000);
    parallel_for(call_counts.size(), thread_count, [&](std::size_t index) { ++call_counts[index]; });
    EXPECT_TRUE(std::ranges::all_of(call_counts, [](int count) { return count == 1; }));
    const auto throw_at_last = [](std::size_t index) {
      if (index == 999) throw BadInput("index 999");
    };
    EXPECT_THROW(parallel_for(1000, thread_count, throw_at_last), BadInput);
  }
}

TEST(VectorEnv, WritesEachEnvironmentsRowWhateverTheBatchAndTheBuffers) {
  constexpr std::size_t env_count = 200;
  const Task task(open_registry().find_domain("demo/env3"), "demo/env3");
  VectorEnv envs(task, env_count, 0);
  std::vector<Environment> references;
  while (references.size() < env_count) references.emplace_back(task);
  Random random(1);
  for (int step = 0; step < 30; ++step) {
    std::vector<EnvCommand> commands;
    for (std::size_t env_index = 0; env_index < env_count; ++env_index) {
      Environment& reference = references[env_index];
      if (random.chance(0.2)) continue;
      if (reference.running()) {
        const std::int32_t action = random_action(reference.mask(), random);
        commands.push_back({env_index, ActionView(action)});
        reference.step(action);
      } else {
        const std::uint64_t seed = random();
        commands.push_back({env_index, Reset{seed}});
        reference.reset(seed);
      }
    }
    random.shuffle(commands);
    const StepStorage storage(task.spec(), env_count);
    envs.step(commands, storage.buffers());
    for (const EnvCommand& command : commands) {
      const Environment& reference = references[command.env_index];
      const View view = storage.buffers().get_view(command.env_index);
      ASSERT_TRUE(std::ranges::equal(view.observation, reference.observation()));
      ASSERT_TRUE(std::ranges::equal(view.mask, reference.mask()));
      ASSERT_EQ(storage.buffers().rewards[command.env_index], reference.buffers().rewards[0]);
      ASSERT_EQ(storage.buffers().done[command.env_index] != 0, !reference.running());
    }
  }
}

TEST(VectorEnv, RejectsAnActionOfAKindThatTheTaskDoesNotTake) {
  const Task task(open_registry().find_domain("demo/env3"), "demo/env3");
  Environment environment(task);
  environment.reset(1);
  EXPECT_THROW(environment.step(std::string_view("hello()")), BadInput);
  EXPECT_FALSE(environment.play(1, ActionSequence::from_text("{0}")));
}

TEST(Console, EscapesControlCharactersAndInvalidBytes) {
  EXPECT_EQ(escape_control_characters("é\x1b\n\xc2\x9b\x9b\xc3"), R"(é\u001b\u000a\u009b\x9b\xc3)");
  EXPECT_EQ(escape_control_characters("a\n\r", "\n"), "a\n\\u000d");
}

}  // namespace
}  // namespace dialgym::host
