#include <cmath>
#include <limits>

#include <gmock/gmock.h>
#include <dialgym/error.hpp>

#include "test_tasks.hpp"

namespace dialgym::slot_filling {
namespace {

void supply_belief(TestEnvironment& environment, const std::vector<std::pair<std::string, float>>& entries) {
  std::ranges::fill(environment.observation, 0.0F);
  for (const auto& [label, value] : entries) {
    environment.observation.at(static_cast<std::size_t>(environment.spec.observation.find(label))) = value;
  }
  environment.dialogue.set_belief(environment.view());
}

// A peak in most groups, on sparse or dense noise that is out of range in places.
void supply_random_belief(TestEnvironment& environment, Random& random) {
  const bool is_dense = random.chance(0.3);
  for (const Group& group : environment.spec.observation.groups) {
    if (random.chance(0.5)) continue;
    const auto entries = std::span(environment.observation).subspan(group.first, group.count);
    for (float& entry : entries) entry = is_dense ? static_cast<float>(random.uniform() - 0.2) : 0;
    if (random.chance(0.9)) entries[random.below(entries.size())] = 2;
  }
  environment.dialogue.set_belief(environment.view());
}

TEST(SuppliedBeliefs, EqualToTheTrackersGiveTheSameDialogues) {
  for (const TaskSource& source : list_test_sources()) {
    const Task task(source);
    TestEnvironment plain(task), supplied(task);
    Random random(1);
    int differing_count = 0;
    constexpr int dialogue_count = 400;
    for (std::uint64_t seed = 0; seed < dialogue_count; ++seed) {
      plain.reset(seed);
      supplied.reset(seed);
      for (bool is_done = false;;) {
        std::ranges::fill(std::span(supplied.observation).last(27), 0.5F);  // The flags and the database features.
        std::ranges::fill(supplied.mask, 2);
        supplied.dialogue.set_belief(supplied.view());
        if (supplied.observation != plain.observation || supplied.mask != plain.mask) {
          ++differing_count;
          break;
        }
        if (is_done) break;
        const std::int32_t action = plain.sample_mixed_action(random);
        is_done = plain.step(action).done;
        if (action == DG_ACTION_WASTE) {
          supplied.step(action);
          continue;
        }
        const std::string act = supplied.dialogue.resolve_action(action);
        if (act != format_act(plain.dialogue.last_system_act(), task.domain.vocabulary)) {
          ++differing_count;
          break;
        }
        supplied.step_act(act);
      }
    }
    // Rounding to float turns a difference of 1e-16 between two beliefs into a tie.
    EXPECT_LE(differing_count, task.setting.nbest_model == nullptr ? 0 : dialogue_count / 100) << source.id;
  }
}

TEST(SuppliedBeliefs, OfAnyShapeResolveToValidActs) {
  for (const TaskSource& source : list_test_sources()) {
    const Task task(source);
    TestEnvironment environment(task);
    Random random(1);
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      environment.reset(seed);
      for (bool is_done = false; !is_done;) {
        supply_random_belief(environment, random);
        std::vector<std::string> acts{environment.dialogue.resolve_action(DG_ACTION_EXPERT)};
        for (std::int32_t action = 0; const std::uint8_t is_allowed : environment.mask) {
          if (is_allowed != 0) acts.push_back(environment.dialogue.resolve_action(action));
          ++action;
        }
        for (const std::string& act : acts) ASSERT_NO_THROW(environment.dialogue.validate_act(act)) << source.id;
        // Mostly informs, which are last but for bye and reqmore.
        is_done = environment.step_act(acts[acts.size() - 3 - random.below(2)]).done;
      }
    }
  }
}

TEST(SuppliedBeliefs, AreNormalizedAndDecideMasksFeaturesAndActs) {
  const Task task(find_source("demo/env3"));
  TestEnvironment environment(task);
  environment.dialogue.begin_replay(0);
  const dg_hypothesis hypothesis{"inform(area=harbour)", 1};
  environment.dialogue.hear("", {&hypothesis, 1}, environment.view());
  EXPECT_THROW(environment.dialogue.resolve_action(0), std::logic_error);

  supply_belief(environment, {{"area=market", 7},
                              {"area=hillside", 0.25},
                              {"area=harbour", -1},
                              {"food=dontcare", std::numeric_limits<float>::quiet_NaN()},
                              {"name=jolly fig", 0.01},
                              {"method=byname", 0.5},
                              {"discourseAct=ack", 1},
                              {"discourseAct=hello", 1},
                              {"requested=phone", 3},
                              {"offerHappened", 1}});
  for (const auto& [label, expected] : std::vector<std::pair<std::string, float>>{{"area=market", 0.8},
                                                                                  {"area=hillside", 0.2},
                                                                                  {"area=harbour", 0},
                                                                                  {"food=**NONE**", 1},
                                                                                  {"name=jolly fig", 1},
                                                                                  {"method=byname", 1},
                                                                                  {"discourseAct=ack", 0.5},
                                                                                  {"requested=phone", 1},
                                                                                  {"offerHappened", 0},
                                                                                  {"matches@1=5+", 1}}) {
    EXPECT_FLOAT_EQ(environment.belief(label), expected) << label;
  }
  const auto resolve_action = [&](const char* name) {
    return environment.dialogue.resolve_action(environment.action(name));
  };
  EXPECT_EQ(resolve_action("select_area"), R"(select(area="market",area="hillside"))");
  EXPECT_THAT(resolve_action("inform_byname"), testing::StartsWith(R"(inform(name="jolly fig",phone=)"));
  EXPECT_EQ(environment.dialogue.resolve_action(DG_ACTION_EXPERT), resolve_action("inform_byname"));
  EXPECT_FALSE(environment.allows("confirm_food"));
  EXPECT_THROW(resolve_action("confirm_food"), BadInput);

  supply_belief(environment, {{"food=alpine soups", 1}, {"area=market", 1}, {"pricerange=cheap", 1}});
  EXPECT_EQ(environment.belief("matches@3=5+"), 0);
  EXPECT_TRUE(environment.allows("inform"));

  // The built-in tracker makes the next observation.
  environment.dialogue.hear("reqmore()", {}, environment.view());
  EXPECT_EQ(environment.belief("area=harbour"), 1);
  EXPECT_EQ(environment.dialogue.reply(environment.action("confirm_area")), R"(confirm(area="harbour"))");
}

TEST(SuppliedBeliefs, ResolveToActsWithinTheLimitOfBytes) {
  TaskSource source = find_source("demo/env2");
  for (Strings& row : source.data.rows) std::fill(row.begin() + 4, row.end(), std::string(max_cell_bytes, '"'));
  const Strings shared_row = source.data.rows.front();
  source.data.rows.insert(source.data.rows.end(), 2000, shared_row);
  const Task task(source);
  TestEnvironment environment(task);
  environment.reset(0);
  const auto step_action = [&](const char* name) {
    supply_belief(environment, {{"name=" + shared_row[0], 1},
                                {"area=" + shared_row[1], 1},
                                {"food=" + shared_row[2], 1},
                                {"pricerange=" + shared_row[3], 1},
                                {"requested=phone", 1},
                                {"requested=hours", 1}});
    const std::string act = environment.dialogue.resolve_action(environment.action(name));
    EXPECT_LE(act.size(), DG_MAX_ACT_BYTES);
    environment.step_act(act);
    return act;
  };
  EXPECT_GT(step_action("inform_byname").size(), 2 * max_cell_bytes);
  while (!step_action("inform_alternatives").contains("name!=")) {
  }
}

}  // namespace
}  // namespace dialgym::slot_filling
