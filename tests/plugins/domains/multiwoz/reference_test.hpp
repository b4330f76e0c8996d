// The fixtures of tests on MultiWOZ's data, and ConvLab-3's probe policies.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "data_directory.hpp"
#include "multiwoz/environment.hpp"
#include "multiwoz/experts.hpp"

namespace dialgym::multiwoz {

using Json = nlohmann::ordered_json;

class DataTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!get_data_directory()) GTEST_SKIP() << "needs DIALGYM_DATA with convlab3/";
  }

  static std::unique_ptr<Task> open_task(std::string_view id, const TaskOptions& options = {}) {
    return std::make_unique<Task>(id, options, DataFolders{get_data_directory().value_or("")});
  }
};

class ReferenceTest : public DataTest {
 protected:
  void SetUp() override {
    const char* const path = std::getenv("DIALGYM_REFERENCE");
    if (path == nullptr) GTEST_SKIP() << "needs DIALGYM_REFERENCE";
    directory = std::filesystem::path(path) / "multiwoz";
    DataTest::SetUp();
  }

  std::filesystem::path directory;
};

// Of a finished dialogue, under the names of the recordings.
inline std::vector<std::pair<const char*, std::optional<double>>> list_verdicts(const Dialogue& dialogue,
                                                                                double total_reward) {
  const Verdicts& verdicts = dialogue.get_verdicts();
  return {{"complete", verdicts.is_complete},
          {"success", verdicts.is_success},
          {"success_strict", !verdicts.failure},
          {"user_complete", dialogue.get_user().is_goal_complete()},
          {"book_rate", verdicts.book_rate},
          {"book_constraint_rate", verdicts.booking_constraint_rate},
          {"booking_done", verdicts.is_booking_done},
          {"inform_precision", verdicts.inform_precision},
          {"inform_recall", verdicts.inform_recall},
          {"inform_f1", verdicts.inform_f1},
          {"goal_match", verdicts.goal_match},
          {"steps", static_cast<double>(dialogue.get_step_count())},
          {"return", total_reward}};
}

inline std::vector<std::int32_t> vectorize_turn(const Model& model, Items turn) {
  std::array<float, system_tuple_count> entries{};
  model.system_tuples.vectorize(turn, entries);
  std::vector<std::int32_t> indexes;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (entries[index] != 0) indexes.push_back(static_cast<std::int32_t>(index));
  }
  return indexes;
}

// The rule system's turn as ConvLab-2 labels it: the summary of a train's constraints is an offerbook.
inline void use_offerbook(Dialogue& dialogue) {
  Turn turn(dialogue.get_system_turn().begin(), dialogue.get_system_turn().end());
  if (turn.front().domain != Domain::train || turn.front().intent != Intent::inform ||
      dialogue.get_user().get_reply().front().intent == Intent::request) {
    return;
  }
  for (Item& item : turn) item.intent = Intent::offerbook;
  dialogue.set_turn(turn);
}

// The script that informs every slot of the first match.
inline std::vector<std::int32_t> choose_inform_all(const Model& model, const Dialogue& dialogue) {
  const Items user_turn = dialogue.get_user().get_reply();
  const Domain domain = user_turn.front().domain;
  const bool is_booking =
      std::ranges::any_of(user_turn, [](const Item& item) { return is_booking_slot(item.domain, item.slot); });
  std::vector<std::int32_t> indexes;
  for (std::size_t index = 0; index < system_tuple_count; ++index) {
    const Tuple& tuple = model.system_tuples[index];
    if (tuple.domain != domain || dialogue.get_tracker().get_mask()[index] == 0) continue;
    if (tuple.intent == Intent::nooffer) return {static_cast<std::int32_t>(index)};
    if ((tuple.intent == Intent::inform && tuple.rank == 1 && tuple.slot != Slot::choice) ||
        (tuple.intent == Intent::book && is_booking)) {
      indexes.push_back(static_cast<std::int32_t>(index));
    }
  }
  return indexes;
}

}  // namespace dialgym::multiwoz
