// The rules of the hard settings. acts_test.cpp and evaluation_test.cpp cover them too.
#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include <dialgym/error.hpp>

#include "test_environment.hpp"

namespace dialgym::travel {
namespace {

using HardSettings = TaskFixture;

// Compares texts, and uses no index.
std::vector<RowId> scan_rows(const Database& database, Subtask subtask, const SlotValues& values) {
  const auto text = [&](SlotId slot, Value value) { return database.vocabulary().slots[slot].text(value); };
  const auto is_free = [&](SlotId slot) { return values[slot] == dontcare; };
  const auto equals = [&](SlotId slot, SlotId column, Value cell) {
    return is_free(slot) || text(slot, values[slot]) == text(column, cell);
  };
  std::vector<RowId> rows;
  for (RowId id = 1; id <= static_cast<RowId>(database.size(subtask)); ++id) {
    const Row& row = database.row(subtask, id);
    if (!equals(hard::city_slot[subtask], slot::destination, row.destination)) continue;
    const int total = row.price * values[hard::party_slot[subtask]];
    if (!is_free(slot::budget) && total > std::stoi(text(slot::budget, values[slot::budget]))) continue;
    const bool matches =
        subtask == flight
            ? equals(slot::origin, slot::origin, row.origin) && equals(slot::seat, slot::seat, row.seat) &&
                  row.start_date >= values[slot::start_date] &&
                  (is_free(slot::end_date) || row.end_date <= values[slot::end_date])
            : equals(slot::check_in, slot::arrive_date, row.arrive_date) &&
                  equals(slot::check_out, slot::leave_date, row.leave_date) && row.stars >= values[slot::stars] &&
                  (is_free(slot::amenity) || (row.amenities & (1 << values[slot::amenity])) != 0);
    if (matches) rows.push_back(id);
  }
  return rows;
}

TEST_P(HardSettings, SearchesAgreeWithAScanAndAlternativesCoverEachPairOfDates) {
  const Database& database = task->database;
  Random random(1);
  std::size_t alternative_count = 0;
  for (int trial = 0; trial < 60; ++trial) {
    SlotValues values{};
    std::ranges::copy(task->goals.sample(false, task->flexible, random).preferred, values.begin());
    const Row& stay = database.row(hotel, static_cast<RowId>(1 + random.below(database.size(hotel))));
    values[slot::hotel_city] = stay.destination;
    values[slot::guests] = static_cast<Value>(1 + random.below(3));
    values[slot::check_in] = random.chance(0.5) ? stay.arrive_date : dontcare;
    values[slot::check_out] = random.chance(0.5) ? stay.leave_date : dontcare;
    for (const Subtask subtask : subtasks) {
      const std::vector<RowId> rows = scan_rows(database, subtask, values);
      const hard::Matches matches = hard::search_rows(database, subtask, values);
      ASSERT_EQ(matches.count, std::min<int>(std::ssize(rows), SearchResult::max_count));
      ASSERT_EQ(matches.cheapest, rows.empty() ? no_row : rows.front());
    }

    std::vector<RowId> expected = scan_rows(database, flight, values);
    std::set<std::uint32_t> windows;
    std::erase_if(expected, [&](RowId id) { return !windows.insert(database.row(flight, id).window).second; });
    std::vector<RowId> offered;
    for (RowId id = hard::search_rows(database, flight, values).cheapest; id != no_row;) {
      offered.push_back(id);
      id = hard::find_alternative_flight(database, id, values);
    }
    ASSERT_EQ(offered, expected);
    alternative_count += offered.size() > 1 ? 1 : 0;
  }
  EXPECT_GT(alternative_count, 5);
}

TEST_P(HardSettings, EntriesNameValuesAndTheExpertKeepsToTheMask) {
  TestEnvironment environment(*task);
  Random random(2);
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    environment.reset(seed);
    do {
      const dg_turn_acts turn = environment.dialogue.read_turn_acts();
      const dg_heard_item* heard = environment.dialogue.heard().data() + turn.system_act.item_count;
      for (const dg_act& act : std::span(turn.nbest, turn.hypothesis_count)) {
        for (const dg_act_item& item : std::span(act.items, act.item_count)) {
          const std::int32_t entry = heard++->entry;
          ASSERT_EQ(entry != DG_NONE, item.value != nullptr);
          if (entry == DG_NONE) continue;
          ASSERT_EQ(environment.layout.labels[entry], std::string(item.slot) + '=' + item.value);
        }
      }
      for (const Group& group : environment.layout.groups) {
        const std::span entries = group.of(std::span(environment.observation));
        ASSERT_TRUE(std::ranges::min(entries) >= 0 && std::ranges::max(entries) <= 1) << group.name;
        const float sum = std::accumulate(entries.begin(), entries.end(), 0.0F);
        ASSERT_TRUE(group.kind != DG_GROUP_VALUES || std::abs(sum - 1) < 1e-5) << group.name;
      }
      const hard::Tracker& tracker = std::get<hard::Dialogue>(environment.storage).tracker();
      ASSERT_EQ(environment.mask[hard::get_action_index(hard::select_expert_action(tracker))], 1);
    } while (!environment.step(environment.sample_mixed_action(0.8, random)).done);
  }
}

INSTANTIATE_TEST_SUITE_P(Hard, HardSettings, hard_tasks());

TEST(HardRules, TheHotelSearchIgnoresTheFlightUntilItsDatesAreCarriedOver) {
  const Task task(make_small_source(true), 0);
  TestEnvironment environment(task);
  const auto hear = [&](const std::string& system, const char* user) {
    const dg_hypothesis heard{user, 1};
    environment.dialogue.hear(system, {&heard, 1}, environment.view());
    return system;
  };
  const auto act = [&](hard::Action action, const char* user) {
    return hear(environment.dialogue.reply(hard::get_action_index(action)), user);
  };
  environment.dialogue.begin_replay(0);
  hear("", "inform(destination=birch,party=2,stars=4)");
  EXPECT_EQ(environment.belief("hotel_city=**NONE**"), 1);
  EXPECT_THAT(act({hard::Kind::offer, flight}, "inform(hotel_city=birch,guests=2)"), testing::HasSubstr("F1"));
  EXPECT_THAT(act({hard::Kind::offer, hotel}, "affirm()"), testing::HasSubstr(R"(check_in="2030-01-02")"));
  EXPECT_EQ(environment.belief("hotel.choice=holds"), 1);
  EXPECT_EQ(environment.belief("trip=tied"), 0);
  for (const hard::Action action : {hard::Action{hard::Kind::book, hotel},
                                    {hard::Kind::offer, hotel},
                                    {hard::Kind::request, slot::party},
                                    {hard::Kind::close}}) {
    EXPECT_EQ(environment.mask[hard::get_action_index(action)], 1) << hard::get_action_name(action);
  }

  EXPECT_EQ(act({hard::Kind::carry_over, slot::check_in}, "affirm()"), R"(confirm(check_in="2030-01-01"))");
  EXPECT_EQ(environment.belief("hotel.matches=0"), 1);
  EXPECT_EQ(act({hard::Kind::no_result, hotel}, "reqalts()"),
            R"(no_result(stay,stars="4",hotel_city="birch",guests="2",check_in="2030-01-01"))");
  EXPECT_THAT(act({hard::Kind::alternative, flight}, "affirm()"), testing::HasSubstr("F2"));
  EXPECT_EQ(environment.belief("trip=tied"), 1);
  EXPECT_EQ(environment.belief("agrees=check_in"), 0);
}

TEST(HardRules, CorrectionsAndRepetitionsExhaustThePatience) {
  const Task task(make_small_source(true), 0, 5);
  TestEnvironment environment(task);
  const auto respond = [&](const char* act) {
    environment.step_act(act);
    return format_act(environment.dialogue.user().last_act(), task.database.vocabulary());
  };
  environment.reset(1);
  EXPECT_EQ(respond("offer(flight=F1,party=1)"), "affirm()");
  EXPECT_EQ(respond("offer(stay=S2,guests=1)"), R"(negate(check_in="2030-01-01"))");  // 4 are left.
  EXPECT_EQ(respond("confirm(check_out=2030-01-09)"), "affirm()");
  EXPECT_EQ(respond("confirm(check_in=2030-01-01)"), "affirm()");         // 3, since it was stated.
  EXPECT_EQ(respond("offer(flight=F1,party=1,origin=ash)"), "affirm()");  // 2, since the offer is repeated.
  EXPECT_EQ(respond("offer(stay=S2,guests=1)"), "bye()");                 // 0: repeated and corrected.
  const Outcome outcome = environment.step_act("reqmore()");
  EXPECT_TRUE(outcome.done);
  EXPECT_EQ(task.spec().failure_causes.at(outcome.failure_cause), "user out of patience");
}

TEST(HardRules, ActsUseEachSubtasksOwnSlots) {
  const Task task(make_small_source(true), 0);
  const Task released_task(make_small_source(), 0);
  TestEnvironment environment(task);
  TestEnvironment released(released_task);
  environment.reset(1);
  released.reset(1);
  for (const char* act : {"request(guests)", "offer(stay=S1,guests=1,hotel_city=birch)", "suggest()",
                          "no_result(stay,hotel_city=birch,stars=4,check_in=2030-01-01)"}) {
    EXPECT_NO_THROW(environment.dialogue.validate_act(act)) << act;
    EXPECT_THROW(released.dialogue.validate_act(act), BadInput) << act;
  }
  for (const char* act : {"offer(stay=S1,party=1)", "offer(flight=F1,guests=1)", "suggest(party!=1)",
                          "no_result(stay,hotel_city=birch,stars=4)", "no_result(flight,destination=birch,amenity=spa)",
                          "no_result(stay,destination=birch,amenity=spa)"}) {
    EXPECT_THROW(environment.dialogue.validate_act(act), BadInput) << act;
  }
}

TEST(HardRules, CorpusTokensNameTheHardActions) {
  const Task task(find_task("travel-demo/hard-a", {}), 0);
  const Task released_task(find_task("travel-demo/a", {}), 0);
  const dg_corpus& corpus = task.sequences.split(false);
  const dg_corpus& released = released_task.sequences.split(false);
  for (std::size_t index = 0; index < corpus.offsets[20]; ++index) {
    const dg_token token = corpus.vocabulary[corpus.tokens[index]];
    ASSERT_THAT(released.vocabulary[released.tokens[index]].name, testing::StartsWith(token.name));
    ASSERT_TRUE(token.action == DG_NONE || task.spec().actions.at(token.action).name == token.name);
  }
}

}  // namespace
}  // namespace dialgym::travel
