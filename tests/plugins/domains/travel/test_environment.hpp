// Tasks on both corpora, and a dialogue with its buffers.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <gtest/gtest.h>

#include "travel/dialogue.hpp"
#include "travel/hard/dialogue.hpp"

namespace dialgym::travel {

class TaskFixture : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const char* const directory = std::getenv("DIALGYM_DATA");
    const DataFolders directories = directory == nullptr ? DataFolders{} : DataFolders{directory};
    const std::vector<TaskEntry> tasks = list_tasks(directories, std::string_view(GetParam()).contains("hard"));
    if (!std::ranges::find(tasks, GetParam(), &TaskEntry::id)->available) {
      GTEST_SKIP() << "DIALGYM_DATA does not name a directory with an import of Frames";
    }
    source = find_task(GetParam(), directories);
    task = std::make_unique<Task>(source, source.is_hard ? default_hard_error_rate : default_error_rate);
  }

  TaskSource source;
  std::unique_ptr<Task> task;
};

inline auto all_tasks() {
  return testing::Values("travel-demo/a", "travel-demo/b", "travel-demo/c", "travel/a", "travel/b", "travel/c");
}

inline auto hard_tasks() {
  return testing::Values("travel-demo/hard-a", "travel-demo/hard-b", "travel-demo/hard-c", "travel/hard-b");
}

// Two flights to one city on different days. Only the more expensive one has a hotel with four stars.
inline TaskSource make_small_source(bool is_hard = false) {
  TaskSource source{.id = "small/a", .is_hard = is_hard};
  const auto add = [&](double price, const char* day, const char* name, double stars) {
    source.corpus_data.packages.push_back(
        {price, "ash", "birch", "economy", day, day, "2030-01-09", "2030-01-09", "10:00", name, stars, "7"});
  };
  add(400, "2030-01-01", "plain", 2);
  add(900, "2030-01-02", "grand", 4);
  for (const bool held_out : {false, true}) {
    source.corpus_data.dialogues.push_back({.searches = {{.results = {0, 1}}}, .held_out = held_out});
  }
  return source;
}

struct TestEnvironment {
  using Storage = std::variant<Dialogue, hard::Dialogue>;

  explicit TestEnvironment(const Task& task)
      : layout(task.task_spec.observation),
        storage(task.patience ? Storage(std::in_place_type<hard::Dialogue>, task)
                              : Storage(std::in_place_type<Dialogue>, task)),
        dialogue(std::visit([](DialogueBase& base) -> DialogueBase& { return base; }, storage)),
        observation(layout.width, -1),
        mask(task.task_spec.actions.size(), 2) {}
  TestEnvironment(const TestEnvironment&) = delete;
  TestEnvironment& operator=(const TestEnvironment&) = delete;

  const Tracker& tracker() const { return std::get<Dialogue>(storage).tracker(); }
  View view() { return {observation, mask}; }
  void reset(std::uint64_t seed) { dialogue.reset(seed, view()); }
  Outcome step(std::int32_t action) { return dialogue.step(action, view()); }
  Outcome step_act(std::string_view act) {
    std::int32_t nearest_action = DG_NONE;
    return dialogue.step_act(act, view(), nearest_action);
  }
  float belief(std::string_view label) const { return observation.at(static_cast<std::size_t>(layout.find(label))); }

  // The expert's action with this chance, and otherwise any that is allowed.
  std::int32_t sample_mixed_action(double expert_share, Random& random) const {
    if (random.chance(expert_share)) return DG_ACTION_EXPERT;
    while (true) {
      if (const std::size_t action = random.below(mask.size()); mask[action] != 0) return static_cast<int>(action);
    }
  }

  const Layout& layout;
  Storage storage;
  DialogueBase& dialogue;
  std::vector<float> observation;
  std::vector<std::uint8_t> mask;
};

}  // namespace dialgym::travel
