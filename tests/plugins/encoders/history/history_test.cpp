#include <algorithm>
#include <map>

#include <gmock/gmock.h>

#include <dialgym/abi/belief_roles.h>

#include "history/features.hpp"

namespace dialgym::history {
namespace {

TaskSpec create_small_task() {
  TaskSpec task{.id = "small", .max_turns = 25};
  for (const std::string slot : {"food", "area", "name"}) {
    const auto index = static_cast<std::int32_t>(task.slots.size());
    task.slots.push_back({slot, DG_NONE, slot != "name"});
    Group& group =
        task.observation.add(slot, DG_GROUP_VALUES, {slot + "=a", slot + "=b", slot + "=**NONE**", slot + "=dontcare"});
    group.slot = index;
    group.none_entry = group.first + 2;
    group.dontcare_entry = group.first + 3;
    if (slot != "name") task.actions.push_back({"request_" + slot, "request", index});
  }
  static constexpr dg_belief_roles roles{sizeof roles, "name", "requested", 5, true};
  task.extensions.push_back({DG_EXTENSION_BELIEF_ROLES, &roles});
  return task;
}

struct History : testing::Test {
  struct Act {
    std::string type;
    std::vector<std::string> items{};  // "food=a", "food", or "=dontcare".
    float score = 1;
  };

  // `tracked` is the tracker's belief, which the test sets itself.
  void process_turn(const Act& system, const std::vector<Act>& nbest,
                    const std::map<std::string, float>& tracked = {}) {
    std::vector<dg_heard_item> heard;
    append_act(system, DG_NONE, heard);
    for (std::int32_t rank = 0; const Act& act : nbest) append_act(act, rank++, heard);
    std::vector<float> observation(task.observation.width);
    for (const auto& [label, belief] : tracked) observation[task.observation.find(label)] = belief;
    std::vector<TopBeliefs> beliefs;
    beliefs.reserve(structure.constraints.size());
    for (const Group& group : structure.constraints) beliefs.emplace_back(group, observation);
    const Memory memory(structure, memory_buffer);
    memory.update(structure, heard, beliefs);
    write_features({structure, memory, observation, beliefs, DG_NONE}, features);
  }

  void append_act(const Act& act, std::int32_t rank, std::vector<dg_heard_item>& heard) const {
    dg_heard_item row{.rank = rank, .slot = DG_NONE, .entry = DG_NONE, .score = act.score};
    std::ranges::copy(act.type, row.type);
    if (act.items.empty()) heard.push_back(row);
    for (const std::string& item : act.items) {
      const auto slot = std::ranges::find(task.slots, item.substr(0, item.find('=')), &Slot::name);
      row.slot =
          slot == task.slots.end() ? std::int32_t{DG_NONE} : static_cast<std::int32_t>(slot - task.slots.begin());
      row.entry = task.observation.find(item);
      row.has_value = item.contains('=');
      heard.push_back(row);
    }
  }

  float get_feature(std::string_view label) const { return features.at(layout.find(label)); }

  TaskSpec task = create_small_task();
  TaskStructure structure{task, task.observation};
  Layout layout = create_feature_layout(structure);
  std::vector<float> memory_buffer = std::vector<float>(Memory::get_width(structure));
  std::vector<float> features = std::vector<float>(layout.width);
};

TEST_F(History, PrefersAValueHeardTwiceToTheOneHeardLast) {
  process_turn({"hello"}, {{"inform", {"food=a"}}}, {{"food=a", 1}});
  EXPECT_FLOAT_EQ(get_feature("food.weight"), 0.8F);
  process_turn({"confirm", {"food=a"}}, {{"affirm"}}, {{"food=a", 1}});
  process_turn({"request", {"area"}}, {{"inform", {"food=b"}}}, {{"food=b", 1}});
  EXPECT_GT(get_feature("food.rival_weight"), 5 * get_feature("food.weight"));
  EXPECT_GT(get_feature("area.sidestepped"), 0);
  EXPECT_EQ(get_feature("food.sidestepped"), 0);
}

TEST_F(History, KeepsADenialThatTheTrackerDrops) {
  process_turn({"confirm", {"food=a"}}, {{"negate", {}, 0.5F}, {"null", {}, 0.5F}}, {{"food=a", 1}});
  process_turn({"request", {"area"}}, {{"inform", {"=dontcare"}}}, {{"food=a", 1}, {"area=dontcare", 1}});
  EXPECT_FLOAT_EQ(get_feature("food.denied"), 0.5F);
  EXPECT_EQ(get_feature("area.stated_now"), 1);
  EXPECT_EQ(get_feature("area.concrete"), 0);
}

TEST_F(History, CountsOnlyActsThatRepeatTheOneBefore) {
  for (const char* slot : {"food", "food", "area", "food", "food"}) process_turn({"request", {slot}}, {{"null"}});
  EXPECT_FLOAT_EQ(get_feature("system_repeats"), 2.0F / 3);
  EXPECT_EQ(get_feature("system_repeated"), 1);
}

TEST_F(History, RemembersAnObjectionUntilAnotherEntityIsOffered) {
  process_turn({"inform", {"name=a", "food=a"}}, {{"inform", {"food=b"}}}, {{"food=b", 1}});
  process_turn({"request", {"area"}}, {{"null"}}, {{"food=b", 1}});
  EXPECT_GT(get_feature("objected"), 0);
  EXPECT_EQ(get_feature("food.offer_differs"), 1);
  process_turn({"inform", {"name=b", "food=b"}}, {{"thankyou"}}, {{"food=b", 1}});
  EXPECT_EQ(get_feature("objected"), 0);
  EXPECT_EQ(get_feature("food.offer_differs"), 0);
  EXPECT_GT(get_feature("food.let_stand"), 0);
}

}  // namespace
}  // namespace dialgym::history
