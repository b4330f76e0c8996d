// Full acts, database queries and supplied beliefs.
#include <map>

#include <gmock/gmock.h>

#include <dialgym/error.hpp>

#include "test_environment.hpp"
#include "travel/query.hpp"

namespace dialgym::travel {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using FullActs = TaskFixture;

// Packs an act as abi/action.h describes.
void append_packed_act(const std::string& act, std::vector<std::int32_t>& words) {
  words.insert(words.end(), {DG_ACTION_ACT_TAG, static_cast<std::int32_t>(act.size())});
  const std::size_t start = words.size();
  words.resize(start + ((act.size() + 3) / 4));
  std::ranges::copy(act, reinterpret_cast<char*>(words.data() + start));
}

TEST_P(FullActs, RecordedActsReproduceTheDialogueAndItsCleanTargets) {
  TestEnvironment by_index(*task);
  TestEnvironment by_act(*task);
  Random random(1);
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    by_index.reset(seed);
    by_act.reset(seed);
    std::vector<std::int32_t> indexes, packed_acts;
    for (Outcome expected; !expected.done;) {
      indexes.push_back(by_index.sample_mixed_action(static_cast<double>(seed % 3) / 2, random));
      expected = by_index.step(indexes.back());
      const std::string act = format_act(by_index.dialogue.last_system_act(), task->database.vocabulary(), act_names);
      append_packed_act(act, packed_acts);
      std::int32_t nearest = DG_NONE;
      const Outcome outcome = by_act.dialogue.step_act(act, by_act.view(), nearest);
      ASSERT_EQ(outcome.reward, expected.reward);
      ASSERT_EQ(outcome.done, expected.done);
      ASSERT_EQ(by_act.observation, by_index.observation);
      ASSERT_EQ(by_act.mask, by_index.mask);
      // Several actions can make the same suggest and, in the hard settings, the same confirm or offer.
      const bool is_ambiguous =
          act.starts_with("suggest") || (source.is_hard && (act.starts_with("confirm") || act.starts_with("offer(f")));
      ASSERT_TRUE(nearest == indexes.back() || indexes.back() == DG_ACTION_EXPERT || is_ambiguous);
    }
    std::vector<float> expected(indexes.size() * by_act.layout.width), targets(expected.size());
    task->write_clean_targets({seed, indexes}, expected);
    task->write_clean_targets({seed, packed_acts}, targets);
    ASSERT_EQ(targets, expected);
  }
}

TEST_P(FullActs, EveryActionUnderARandomBeliefIsAValidAct) {
  TestEnvironment environment(*task);
  TestEnvironment replayer(*task);
  Random random(2);
  std::map<std::string, int> type_counts;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    environment.reset(seed);
    replayer.reset(seed);
    for (Outcome outcome; !outcome.done;) {
      for (float& entry : environment.observation) {
        if (random.below(environment.observation.size()) < 10) entry = static_cast<float>((4 * random.uniform()) - 1);
      }
      environment.dialogue.set_belief(environment.view());
      ASSERT_TRUE(std::ranges::min(environment.observation) >= 0 && std::ranges::max(environment.observation) <= 1);
      for (std::size_t action = 0; action < environment.mask.size(); ++action) {
        if (environment.mask[action] == 0) continue;
        const std::string act = environment.dialogue.resolve_action(static_cast<std::int32_t>(action));
        ASSERT_NO_THROW(replayer.dialogue.validate_act(act)) << act;
        ++type_counts[act.substr(0, act.find('('))];
      }
      const std::string act = environment.dialogue.resolve_action(environment.sample_mixed_action(0.7, random));
      outcome = environment.step_act(act);
      replayer.step_act(act);
      ASSERT_EQ(replayer.observation, environment.observation);
    }
  }
  EXPECT_EQ(type_counts.size(), kind_acts.size());
}

TEST_P(FullActs, TheExpertsActIsValidWhenASuppliedBeliefLosesASlot) {
  TestEnvironment environment(*task);
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    environment.reset(seed);
    do {
      const std::vector<float> own_belief = environment.observation;
      for (const Group& group : environment.layout.groups) {
        if (group.kind != DG_GROUP_VALUES) continue;
        environment.observation = own_belief;
        std::ranges::fill(group.of(std::span(environment.observation)), 0.0F);
        environment.dialogue.set_belief(environment.view());
        const std::string act = environment.dialogue.resolve_action(DG_ACTION_EXPERT);
        ASSERT_NO_THROW(environment.dialogue.validate_act(act)) << act << " without " << group.name;
      }
    } while (!environment.step(DG_ACTION_EXPERT).done);
  }
}

TEST_P(FullActs, SupplyingTheOwnBeliefChangesNothing) {
  TestEnvironment environment(*task);
  TestEnvironment reference(*task);
  Random random(3);
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    environment.reset(seed);
    reference.reset(seed);
    for (Outcome outcome; !outcome.done;) {
      environment.dialogue.set_belief(environment.view());
      ASSERT_THAT(environment.observation, testing::Pointwise(testing::FloatNear(1e-5F), reference.observation));
      ASSERT_EQ(environment.mask, reference.mask);
      const std::int32_t action = reference.sample_mixed_action(0.5, random);
      environment.step_act(environment.dialogue.resolve_action(action));
      outcome = reference.step(action);
      ASSERT_EQ(environment.dialogue.last_system_act(), reference.dialogue.last_system_act());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Travel, FullActs, all_tasks());
INSTANTIATE_TEST_SUITE_P(Hard, FullActs, hard_tasks());

TEST(SuppliedBelief, DecidesTheValueThatIsOffered) {
  const Task task(make_small_source(), 0);
  TestEnvironment environment(task);
  DialogueBase& dialogue = environment.dialogue;
  dialogue.begin_replay(0);
  const std::array<dg_hypothesis, 2> nbest{{{"inform(destination=birch,party=2,stars=2)", 0.7},  //
                                            {"inform(destination=birch,party=3,stars=4)", 0.3}}};
  dialogue.hear("", nbest, environment.view());
  const std::int32_t offer = get_action_index({ActionKind::offer, hotel});
  EXPECT_THAT(dialogue.reply(offer), HasSubstr(R"(party="2",hotel="plain")"));

  for (const char* label : {"party=#1", "stars=#1"}) environment.observation[environment.layout.find(label)] = -5;
  environment.observation[environment.layout.find("hotel.choice=question")] = 7;
  dialogue.set_belief(environment.view());
  EXPECT_EQ(environment.belief("stars=#2"), 1);
  EXPECT_EQ(environment.belief("hotel.matches=1"), 1);
  EXPECT_EQ(environment.belief("hotel.choice=question"), 1);
  EXPECT_EQ(environment.mask[get_action_index({ActionKind::request, slot::stars})], 0);
  EXPECT_THAT(dialogue.resolve_action(offer), HasSubstr(R"(party="3",hotel="grand")"));
}

TEST(ActRules, EachInvalidActIsRejectedWithItsRule) {
  const Task task(make_small_source(), 0);
  TestEnvironment environment(task);
  environment.reset(1);
  environment.step_act("offer(party=1,flight=F1)");
  const auto expect_error = [&](const char* act, const char* message) {
    EXPECT_THAT([&] { environment.dialogue.validate_act(act); }, ThrowsMessage<BadInput>(HasSubstr(message))) << act;
    EXPECT_THROW(environment.step_act(act), BadInput) << act;
  };
  expect_error("affirm()", "not a system act");
  expect_error("reqmore(party)", "expected none");
  for (const char* act : {"request()", "request(party,seat)", "request(rating)", "request(party=2)", "request(type)"}) {
    expect_error(act, "expected request(SLOT)");
  }
  expect_error("confirm(party!=2)", "expected confirm(SLOT=VALUE)");
  expect_error("suggest(party=2)", "expected suggest(SLOT!=VALUE)");
  expect_error("offer(flight=F3,party=1)", "of the database");
  expect_error("offer(flight=F1)", "and a party");
  expect_error("offer(flight=F1,flight=F2,party=1)", R"(flight="F2" is repeated, or)");
  expect_error("offer(flight=F1,stay=S1,party=1)", R"(stay="S1" is repeated, or)");
  expect_error("offer(flight=F1,party=1,party=1)", "is repeated");
  expect_error("offer(stay=S1,party=1,stars=4)", R"(stars="2")");
  expect_error("offer(stay=S1,party=1,rating=7)", "is not one of the items");
  expect_error("inform(party=1)", "must name a flight or a stay");
  expect_error("inform(flight=F1)", R"(departure_time="10:00")");
  expect_error("inform(flight=F1,departure_time=11:00)", R"(departure_time="10:00")");
  expect_error("inform(stay=S1,rating=7)", "offer it first");
  expect_error("book(flight=F2,party=1)", "offer it first");
  expect_error("book(flight=F1,party=2)", R"(book(flight="F1",party="1"))");
  expect_error("no_result(flight,party=2)", "with the destination");
  expect_error("no_result(destination=birch,budget=100)", "expected no_result(flight,");
  expect_error("no_result(flight,destination=birch,budget=100,budget=200)", "at most once");
  expect_error("no_result(stay,destination=birch,stars=4)", "the trip F2 with S2");
  expect_error("no_result(flight,destination=birch,amenity=spa)", "it is the hotel that has no match");
  EXPECT_EQ(environment.dialogue.turn_count(), 1);

  for (const char* act : {"no_result(stay,destination=birch,amenity=spa)", "inform(departure_time=10:00,flight=f1)",
                          "offer(stars=2,party=1,stay=S1)", "book(flight=F1,party=1)"}) {
    environment.step_act(act);
  }
  expect_error("book(flight=F1,party=1)", "already booked");
  environment.step_act("book(stay=S1,party=1)");
  EXPECT_TRUE(environment.step_act("bye").success);
}

using TextRows = std::vector<std::map<std::string, std::string>>;

TextRows collect_rows(const Database& database, std::initializer_list<dg_field> constraints) {
  TextRows rows;
  query_rows(database, constraints, {&rows, [](void* context, const dg_field* fields, std::size_t count) {
                                       auto& row = static_cast<TextRows*>(context)->emplace_back();
                                       for (const auto [name, value] : std::span(fields, count)) row[name] = value;
                                       return true;
                                     }});
  return rows;
}

TEST(Query, ReturnsTheFlightsAndStaysOfThePackages) {
  TaskSource source = make_small_source();
  source.corpus_data.packages[1].amenities = {"FREE_WIFI"};
  const Database database(source.corpus_data);
  const TextRows expected{{{"subtask", "flight"},
                           {"flight", "F2"},
                           {"origin", "ash"},
                           {"destination", "birch"},
                           {"start_date", "2030-01-02"},
                           {"arrive_date", "2030-01-02"},
                           {"leave_date", "2030-01-09"},
                           {"end_date", "2030-01-09"},
                           {"seat", "economy"},
                           {"departure_time", "10:00"},
                           {"price", "450"}},
                          {{"subtask", "hotel"},
                           {"stay", "S2"},
                           {"hotel", "grand"},
                           {"destination", "birch"},
                           {"arrive_date", "2030-01-02"},
                           {"leave_date", "2030-01-09"},
                           {"stars", "4"},
                           {"rating", "7"},
                           {"spa", "false"},
                           {"parking", "false"},
                           {"breakfast", "false"},
                           {"wifi", "true"},
                           {"price", "450"}}};
  EXPECT_EQ(collect_rows(database, {{"Arrive_Date", "2030-01-02"}, {"destination", "BIRCH"}}), expected);
  EXPECT_EQ(collect_rows(database, {{"wifi", "true"}}), TextRows{expected[1]});
  EXPECT_EQ(collect_rows(database, {{"flight", "f2"}, {"stars", "dontcare"}}), TextRows{expected[0]});
  EXPECT_EQ(collect_rows(database, {}).size(), 4);
  EXPECT_EQ(collect_rows(database, {{"subtask", "hotel"}}).size(), 2);
  EXPECT_TRUE(collect_rows(database, {{"origin", "nowhere"}}).empty());
  EXPECT_TRUE(collect_rows(database, {{"wifi", "maybe"}}).empty());
  EXPECT_TRUE(collect_rows(database, {{"stars", "2"}, {"stars", "4"}}).empty());
  EXPECT_THAT([&] { collect_rows(database, {{"budget", "100"}}); }, ThrowsMessage<BadInput>(HasSubstr("'budget'")));
}

}  // namespace
}  // namespace dialgym::travel
