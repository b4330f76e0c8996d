// Single rules on the demo domain, against closed-form values.
#include <cmath>
#include <map>

#include <gmock/gmock.h>
#include <dialgym/error.hpp>

#include "slot_filling/hash_order.hpp"
#include "test_environment.hpp"

namespace dialgym::slot_filling {
namespace {

TEST(HashOrder, IsThatOfPython2) {
  EXPECT_EQ(python_hash("name"), 14280165586563852901U);
  const Strings slots{"allowedforkids", "area", "food", "goodformeal", "near", "pricerange"};
  std::vector<int> keys{0, 1, 2, 3, 4, 5};
  std::vector<int> cells(get_bucket_count(keys.size()));
  sort_by_hash<int>(keys, slots | std::views::transform(python_hash) | std::ranges::to<std::vector>(), cells);
  EXPECT_THAT(keys, testing::ElementsAre(3, 1, 2, 0, 4, 5));
}

// Every assignment to three slots that 2 or 3 rows match, with its probability before rejection.
std::map<std::vector<Value>, double> enumerate_goal_probabilities(const Domain& domain) {
  std::map<std::vector<Value>, double> goals;
  std::vector<Value> assignment(domain.vocabulary.slots.size(), no_value);
  const auto extend = [&](this const auto& self, std::size_t from, int remaining, double probability) -> void {
    for (std::size_t index = from; remaining > 0 && index < domain.constraint_slots.size(); ++index) {
      const SlotId slot = domain.constraint_slots[index];
      const SlotVocabulary& values = domain.vocabulary.slots[slot];
      for (assignment[slot] = 0; values.is_tracked(assignment[slot]); ++assignment[slot]) {
        self(index + 1, remaining - 1, probability / static_cast<double>(values.listed_count() + 1));
      }
      assignment[slot] = no_value;
    }
    const auto matches =
        std::ranges::count_if(std::views::iota(Row{0}, static_cast<Row>(domain.database.size())), [&](Row row) {
          return std::ranges::all_of(domain.constraint_slots, [&](SlotId slot) {
            return assignment[slot] == no_value || assignment[slot] == dontcare ||
                   assignment[slot] == domain.database.cell(row, slot);
          });
        });
    if (remaining == 0 && (matches == 2 || matches == 3)) goals[assignment] = probability;
  };
  extend(0, 3, 1);
  return goals;
}

TEST(Goals, HaveTheDistributionOfRejectionSampling) {
  DomainData data = make_demo_domain();
  data.informable.emplace_back("hours", Strings{"mornings", "noon to ten", "evenings", "all day"});
  data.system_requestable.emplace_back("hours");
  for (std::size_t row = 0; row < 20; ++row) data.rows[row][2] = "not available";
  const Domain domain(data);
  const GoalGenerator generator(domain, "demo");
  const auto expected = enumerate_goal_probabilities(domain);

  constexpr int sample_count = 100'000;
  std::map<std::vector<Value>, double> counts;
  Random random(1);
  for (int trial = 0; trial < sample_count; ++trial) {
    std::vector<Value> assignment(domain.vocabulary.slots.size(), no_value);
    Goal goal(domain);
    generator.sample(random, goal);
    for (const Item item : goal.constraints()) {
      assignment[item.slot] = item.value;
    }
    ASSERT_TRUE(expected.contains(assignment));
    ++counts[assignment];
  }
  const double total = std::ranges::fold_left(expected | std::views::values, 0.0, std::plus{});
  double chi_square = 0;
  for (const auto& [assignment, probability] : expected) {
    const double mean = sample_count * probability / total;
    chi_square += std::pow(counts[assignment] - mean, 2) / mean;
  }
  const auto degrees_of_freedom = static_cast<double>(expected.size() - 1);
  EXPECT_NEAR(chi_square, degrees_of_freedom, 4 * std::sqrt(2 * degrees_of_freedom));
}

class Replay : public testing::Test {
 protected:
  void SetUp() override { environment.dialogue.begin_replay(1); }
  void hear(std::string_view system, const std::vector<dg_hypothesis>& nbest) {
    environment.dialogue.hear(system, nbest, environment.view());
  }

  const Task task{find_task("demo/env3", {})};
  TestEnvironment environment{task};
};

TEST_F(Replay, DecaysBeliefsByTheFocusRule) {
  hear("hello", {{"inform(area=harbour)", 0.6}, {"inform(area=market)", 0.1}});
  EXPECT_FLOAT_EQ(environment.belief("area=**NONE**"), 0.3F);
  EXPECT_FLOAT_EQ(environment.belief("discourseAct=none"), 1);
  hear("confirm(area=harbour)", {{"affirm", 0.5}, {"negate", 0.3}, {"deny(area=harbour,area=hillside)", 0.2}});
  EXPECT_FLOAT_EQ(environment.belief("area=harbour"), (0.3F * 0.6F) + 0.5F);
  EXPECT_FLOAT_EQ(environment.belief("area=hillside"), 0.2F);
  EXPECT_EQ(environment.dialogue.reply(environment.action("select_area")), R"(select(area="harbour",area="hillside"))");
}

TEST_F(Replay, TreatsAnEmptySystemActAsHello) {
  hear("", {{"inform(area=harbour)", 0.6}});
  EXPECT_EQ(environment.dialogue.prompt(), Act{ActType::hello});
  EXPECT_FLOAT_EQ(environment.belief("area=harbour"), 0.6F);
}

TEST_F(Replay, LetsTheExpertIgnoreAMethodLessProbableThanNone) {
  hear("hello", {{"reqalts", 0.1}});
  EXPECT_EQ(environment.dialogue.reply(DG_ACTION_EXPERT), "request(area)");
  hear("request(area)", {{"reqalts", 1}});
  EXPECT_THAT(environment.dialogue.reply(DG_ACTION_EXPERT), testing::StartsWith("inform(name="));
}

TEST_F(Replay, ChangesNothingOnBadInput) {
  hear("hello", {{"inform(area=harbour)", 0.5}});
  const std::vector<std::vector<dg_hypothesis>> bad{{{"inform(area=market)", 0.5}, {"inform(area=moon)", 0.5}},
                                                    {{"inform(name=none)", 1}},
                                                    {{"ack", -0.1}},
                                                    {{"ack", std::nan("")}},
                                                    {{"ack", 0.7}, {"bye", 0.7}},
                                                    std::vector<dg_hypothesis>(101, {"ack", 0})};
  for (const auto& nbest : bad) EXPECT_THROW(hear("inform(name=amber fig)", nbest), BadInput);
  EXPECT_THROW(hear("confirm(name=none)", {{"affirm", 1}}), BadInput);
  EXPECT_THROW(environment.dialogue.reply(environment.action("reqmore")), BadInput);
  hear("request(food)", {});
  EXPECT_FLOAT_EQ(environment.belief("area=harbour"), 0.5F);
  EXPECT_FALSE(environment.allows("reqmore"));
}

TEST_F(Replay, AcceptsAnyActsThatParse) {
  const Strings items{"",     "area",         "area=market", "area!=market",  "=dontcare",      "type=x",
                      "type", "phone=1",      "name=none",   "name=dontcare", "name=amber fig", "name!=amber fig",
                      "name", "area=dontcare"};
  Random random(1);
  const auto any_act = [&] {
    std::string text = std::string(type_names[random.below(type_names.size())]).append("(");
    for (std::size_t remaining = random.below(4); remaining > 0; --remaining) {
      text.append(items[random.below(items.size())]).append(",");
    }
    return text.append(")");
  };
  int accepted_count = 0;
  for (int turn = 0; turn < 5000; ++turn) {
    try {
      hear(any_act(), {{any_act().c_str(), random.chance(0.5) ? 1 : random.uniform()}});
    } catch (const BadInput&) {
      continue;
    }
    ++accepted_count;
    ASSERT_TRUE(std::ranges::all_of(environment.observation, [](float entry) { return entry >= 0 && entry <= 1; }));
    ASSERT_FALSE(environment.dialogue.heard().empty());
    ASSERT_THAT(environment.dialogue.reply(random.chance(0.5) ? sample_allowed_action(environment.mask, random)
                                                              : DG_ACTION_EXPERT),
                testing::EndsWith(")"));
  }
  EXPECT_GT(accepted_count, 2000);
}

TEST_F(Replay, ListsHeardItems) {
  hear("request(area)", {{"inform(area=market,type=restaurant)", 0.75}, {"null", 0.25}});
  const std::span<const dg_heard_item> items = environment.dialogue.heard();
  const auto fields = [&](std::size_t index) {
    const dg_heard_item& item = items[index];
    return std::tuple(std::string(item.type), item.rank, item.slot, item.entry, item.score, item.has_value);
  };
  ASSERT_EQ(items.size(), 4);
  EXPECT_THAT(fields(0), testing::FieldsAre("request", DG_NONE, 1, DG_NONE, 1, false));
  EXPECT_THAT(fields(1),
              testing::FieldsAre("inform", 0, 1, environment.spec.observation.find("area=market"), 0.75, true));
  EXPECT_THAT(fields(2), testing::FieldsAre("inform", 0, DG_NONE, DG_NONE, 0.75, false));
  EXPECT_THAT(fields(3), testing::FieldsAre("null", 1, DG_NONE, DG_NONE, 0.25, false));
}

TEST(Waste, CostsATurnAndChangesNothingElse) {
  const Task task(find_task("demo/env3", {}));
  TestEnvironment wasting(task);
  TestEnvironment plain(task);
  wasting.reset(1);
  plain.reset(1);
  for (int turn = 0; turn < max_turns - 2; ++turn) EXPECT_EQ(wasting.step(DG_ACTION_WASTE).reward, -1);
  EXPECT_EQ(wasting.observation, plain.observation);
  EXPECT_FALSE(wasting.step(0).done);
  plain.step(0);
  EXPECT_EQ(wasting.observation, plain.observation);
  EXPECT_EQ(wasting.step(DG_ACTION_WASTE).failure_cause, std::to_underlying(Failure::turn_limit));
}

TEST(LeakTrueActs, RaisesSuccessUnderNoise) {
  const auto success = [](bool leak) {
    const Task task(find_task("demo/ser45", {}), leak);
    EXPECT_EQ(task.spec().leaks_hidden_state, leak);
    TestEnvironment environment(task);
    double share = 0;
    for (std::uint64_t seed = 0; seed < 1000; ++seed) {
      Outcome outcome;
      for (environment.reset(seed); !outcome.done;) outcome = environment.step(DG_ACTION_EXPERT);
      share += outcome.success ? 0.001 : 0;
    }
    return share;
  };
  EXPECT_GT(success(true), success(false) + 0.1);
}

}  // namespace
}  // namespace dialgym::slot_filling
