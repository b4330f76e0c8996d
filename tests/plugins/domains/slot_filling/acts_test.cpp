#include <cstring>
#include <map>
#include <set>

#include <gmock/gmock.h>
#include <dialgym/error.hpp>

#include "test_tasks.hpp"

namespace dialgym::slot_filling {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

TaskSource make_hotel_source() {
  TaskSource source = find_source("demo/env1");
  source.data = {.type = "hotel",
                 .informable = {{"name", {"elm", "oak", "ash", "café émile", "fir"}},
                                {"area", {"north", "south", "west"}},
                                {"stars", {"3", "4"}}},
                 .system_requestable = {"area", "stars"},
                 .requestable = {"name", "area", "stars", "phone", "street", "zip", "url"},
                 .rows = {{"elm", "north", "3", "1", "High St", "z", "u"},
                          {"oak", "north", "3", "2", "Low St", "z", "u"},
                          {"ash", "south", "4", "3", "Low St", "z", "u"},
                          {"ash", "north", "4", "4", "Low St", "z", "u"},
                          {"café émile", "south", "not available", "5", "", "z", "u"}}};
  return source;
}

std::string format_last_act(const TestEnvironment& environment, const Task& task) {
  return format_act(environment.dialogue.last_system_act(), task.domain.vocabulary);
}

void append_packed_act(std::vector<std::int32_t>& words, std::string_view act) {
  const std::size_t start = words.size() + 2;
  words.insert(words.end(), {DG_ACTION_ACT_TAG, static_cast<std::int32_t>(act.size())});
  words.resize(start + ((act.size() + 3) / 4));
  std::memcpy(&words[start], act.data(), act.size());
}

TEST(FullActs, AcceptTrueActsAsUsersTypeThem) {
  const Task task(make_hotel_source());
  TestEnvironment environment(task);
  const std::vector<std::pair<std::string, std::string>> acts{
      {" Request ( AREA ) ", "request_area"},
      {"confirm(stars=3)", "confirm_stars"},
      {"confirm(area='dontcare')", "confirm_area"},
      {"select(area=north, area=\"west\")", "select_area"},
      {"inform(name=elm)", "inform"},
      {"inform(stars=4,name=ash,area=north)", "inform"},
      {"INFORM(NAME=CAFÉ ÉMILE, stars=not available, street=\"\")", "inform_byname"},
      {"inform(name=elm,area=north,stars=3,phone=1,street=high st,zip=z)", "inform_byname"},
      {"inform(name=none,area=south,stars=3)", "inform"},
      {"inform(name=none,name=fir)", "inform_byname"},
      {"reqmore", "reqmore"},
      {"bye()", "bye"},
  };
  for (const auto& [act, nearest] : acts) {
    environment.reset(1);
    EXPECT_EQ(environment.step_act(act).done, nearest == "bye") << act;
    EXPECT_EQ(environment.nearest_action, environment.action(nearest)) << act;
  }
}

TEST(FullActs, RejectUnfairActsAndChangeNothing) {
  const Task task(make_hotel_source());
  TestEnvironment environment(task), untouched(task);
  for (TestEnvironment* each : {&environment, &untouched}) {
    each->reset(1);
    for (const char* act : {"inform(name=elm)", "inform(name=oak)"}) ASSERT_FALSE(each->step_act(act).done);
  }
  const std::vector<std::pair<std::string, std::string>> errors{
      {"", "TYPE is one of"},
      {"confrm(area=north)", "did you mean 'confirm'?"},
      {"confirm(aera=north)", "did you mean 'area'?"},
      {"confirm(area=nort)", "did you mean 'north'?"},
      {"hello()", "an agent cannot choose hello"},
      {"affirm()", "an agent cannot choose affirm"},
      {"bye(area)", "takes no items"},
      {"request()", "expected request(SLOT)"},
      {"request(area,stars)", "expected request(SLOT)"},
      {"request(area=north)", "expected request(SLOT)"},
      {"request(phone)", "'phone' is not a constraint slot; expected one of area, stars"},
      {"request(type)", "not a constraint slot"},
      {"confirm(name=elm)", "not a constraint slot"},
      {"confirm(=dontcare)", "not a constraint slot"},
      {"confirm(area=north,stars=3)", "with 1 item"},
      {"confirm(area)", "a value of the ontology"},
      {"confirm(area!=north)", "a value of the ontology"},
      {"confirm(stars=not available)", "a value of the ontology"},
      {"select(area=north)", "2 different values"},
      {"select(area=north,area=north)", "2 different values"},
      {"select(area=north,stars=3)", "2 different values"},
      {"inform(area=north)", "needs name=NAME"},
      {"inform(name=elm,name=oak)", "names 1 entity"},
      {"inform(name=elm,name!=oak)", "only with name=none"},
      {"inform(name=fir)", "no row with name=\"fir\""},
      {"inform(name=dontcare)", "no row with"},
      {"inform(name=elm,type=hotel)", "not of a column"},
      {"inform(name=elm,phone)", "expected SLOT=VALUE"},
      {"inform(name=elm,area!=south)", "expected SLOT=VALUE"},
      {"inform(name=elm,area=south)", R"(name="elm" has area="north")"},
      {"inform(name=elm,area=dontcare)", "has area=\"north\""},
      {"inform(name=elm,phone=999)", "has phone=\"1\""},
      {"inform(name=ash,area=south,phone=4)", "has phone=\"3\""},
      {"inform(name=elm,phone=1,phone=1)", "states phone twice"},
      {"inform(name=elm,area=north,stars=3,phone=1,street=high st,zip=z,url=u)", "the limit is 5"},
      {"inform(name=none)", "name=none is false"},
      {"inform(name=none,area=south)", "name=\"ash\" matches"},
      {"inform(name=none,area=west,stars=dontcare)", "omits stars=\"dontcare\""},
      {"inform(name=none,phone=1)", "not a constraint slot"},
      {"inform(name=none,name=elm)", "has a row with name=\"elm\""},
      {"inform(name=none,name=dontcare)", "name=none is false"},
      {"inform(name=none,name=fir,area=west)", "no other items"},
      {"inform(name=none,name!=elm,stars=3)", "name=\"oak\" matches"},
      {"inform(name=none,name!=ash,stars=4)", "has not been offered"},
      {"inform(name=none,name!=none,area=west)", "has not been offered"},
      {"inform(name=none,name!=elm,area=west)", "but 0 rows with that name match"},
      {"inform(name=none,name!=elm,name!=elm,name!=oak,stars=3)", "it has 2 items"},
  };
  for (const auto& [act, cause] : errors) {
    const auto validate = [&, text = std::string_view(act)] { environment.dialogue.validate_act(text); };
    EXPECT_THAT(validate, ThrowsMessage<BadInput>(HasSubstr(cause))) << act;
    EXPECT_THROW(environment.step_act(act), BadInput) << act;
  }
  for (TestEnvironment* each : {&environment, &untouched})
    each->step_act("inform(name=none,name!=elm,name!=oak,stars=3)");
  EXPECT_EQ(environment.observation, untouched.observation);
  EXPECT_EQ(environment.dialogue.turn_count(), 3);
  EXPECT_TRUE(environment.dialogue.user().has_same_state(untouched.dialogue.user()));
}

// The expert's dialogues have the same transcripts too. Those of summary actions differ by their "action" keys.
TEST(FullActs, ReproduceTheDialoguesOfTheExpertAndOfRandomPlay) {
  std::set<VenueMention::Kind> kinds;
  for (const TaskSource& source : list_test_sources()) {
    const Task task(source);
    TestEnvironment by_index(task), by_act(task);
    Random random(1);
    for (std::uint64_t seed = 0; seed < 900; ++seed) {
      const bool is_expert = seed % 3 == 0;
      std::vector<std::int32_t> indexes, acts;
      by_index.reset(seed);
      by_act.reset(seed);
      for (Outcome expected; !expected.done;) {
        const std::int32_t action = is_expert       ? DG_ACTION_EXPERT
                                    : seed % 3 == 1 ? by_index.sample_mixed_action(random)
                                                    : sample_allowed_action(by_index.mask, random);
        indexes.push_back(action);
        expected = by_index.step(action);
        if (action == DG_ACTION_WASTE) {
          acts.push_back(action);
          by_act.step(action);
          continue;
        }
        const std::string act = format_last_act(by_index, task);
        append_packed_act(acts, act);
        kinds.insert(VenueMention(by_index.dialogue.last_system_act(), task.domain.vocabulary.name_slot).kind);
        const Outcome outcome = by_act.step_act(act);
        ASSERT_EQ(std::tie(outcome.reward, outcome.done, outcome.failure_cause),
                  std::tie(expected.reward, expected.done, expected.failure_cause))
            << source.id << ' ' << act;
        ASSERT_EQ(by_act.observation, by_index.observation) << source.id << ' ' << act;
        ASSERT_TRUE(!is_expert || by_act.mask == by_index.mask) << source.id << ' ' << act;
      }
      if (seed >= 15) continue;
      std::vector<float> expected(indexes.size() * by_index.observation.size()), targets = expected;
      task.write_clean_targets({seed, indexes}, expected);
      task.write_clean_targets({seed, acts}, targets);
      ASSERT_EQ(targets, expected);
      ASSERT_TRUE(!is_expert || task.transcript({seed, acts}, true) == task.transcript({seed, indexes}, true));
    }
  }
  EXPECT_EQ(kinds.size(), 4);
}

// In PyDial, each of these no-matches makes the user change or drop a constraint.
TEST(FullActs, DoNotRelaxTheGoalWithIrrelevantClaims) {
  const Task task(make_hotel_source());
  TestEnvironment environment(task);
  const SlotId area = 1, stars = 2;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    environment.reset(seed);
    for (const char* act :
         {"inform(name=none,name=fir)", "inform(name=none,area=west)", "inform(name=none,name=fir)"}) {
      if (environment.step_act(act).done) break;
    }
    for (const SlotId slot : {area, stars}) {
      EXPECT_EQ(environment.dialogue.user().goal().constraint_value(slot),
                environment.dialogue.sample_initial_goal().constraint_value(slot));
    }
  }
}

// In PyDial, the user accepts a listed venue and drops every constraint that the list omits.
TEST(FullActs, GiveNoSuccessForAListThatIgnoresTheGoal) {
  const Task task(make_irregular_source("env1"));
  const Domain& domain = task.domain;
  const SlotId name = domain.vocabulary.name_slot;
  Act offer, list;
  offer.set(ActType::inform, Item(name, domain.database.cell(0, name)));
  list.set(ActType::inform, Item(name, none), Item(name, domain.database.cell(0, name), true));
  for (const SlotId slot : domain.constraint_slots | std::views::take(max_inform_slots)) {
    list.items.emplace_back(slot, dontcare);
  }
  TestEnvironment environment(task);
  int reached_count = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    environment.reset(seed);
    if (environment.step_act(format_act(offer, domain.vocabulary)).done) continue;
    const Goal before = environment.dialogue.user().goal();
    environment.step_act(format_act(list, domain.vocabulary));
    reached_count += environment.dialogue.user().last_act().type == ActType::reqalts ? 1 : 0;
    for (const SlotId slot : domain.constraint_slots) {
      EXPECT_EQ(environment.dialogue.user().goal().constraint_value(slot), before.constraint_value(slot));
    }
  }
  EXPECT_GT(reached_count, 10);
}

TEST(FullActs, ReadTheTurnAsItems) {
  const Task task(make_hotel_source());
  TestEnvironment environment(task);
  environment.dialogue.begin_replay(0);
  const std::array<dg_hypothesis, 2> nbest{{{"inform(=dontcare,area!=west)", 0.5}, {"request(phone)", 0.25}}};
  environment.dialogue.hear("inform(name=none,stars=3)", nbest, environment.view());
  const dg_turn_acts turn = environment.dialogue.read_turn_acts();
  environment.dialogue.read_turn_acts();

  const auto describe_act = [](const dg_act& act) {
    std::string text = format_text("{} {}", act.text, act.score);
    for (const auto [type, slot, value, negated] : std::span(act.items, act.item_count)) {
      text +=
          format_text(" [{} {} {} {}]", type, slot != nullptr ? slot : "-", value != nullptr ? value : "-", negated);
    }
    return text;
  };
  EXPECT_EQ(describe_act(turn.system_act),
            R"(inform(name=none, stars="3") 1 [inform name none false] [inform stars 3 false])");
  ASSERT_EQ(turn.hypothesis_count, 3);
  EXPECT_EQ(describe_act(turn.nbest[0]),
            R"(inform(="dontcare",area!="west") 0.5 [inform - dontcare false] [inform area west true])");
  EXPECT_EQ(describe_act(turn.nbest[1]), "request(phone) 0.25 [request phone - false]");
  EXPECT_EQ(describe_act(turn.nbest[2]), "null() 0.25 [null - - false]");
}

TEST(Queries, GiveTheMatchingRowsInOrder) {
  const Task task(make_hotel_source());
  const auto query_phones = [&](std::initializer_list<dg_field> constraints, std::size_t max_count = SIZE_MAX) {
    std::pair<Strings, std::size_t> context({}, max_count);
    const auto add_row = [](void* pointer, const dg_field* fields, std::size_t count) {
      auto& [phones, limit] = *static_cast<decltype(context)*>(pointer);
      phones.emplace_back(count == 7 && std::string_view(fields[3].name) == "phone" ? fields[3].value : "");
      return phones.size() < limit;
    };
    task.query_database(constraints, {&context, add_row});
    return context.first;
  };
  EXPECT_THAT(query_phones({}), ElementsAre("1", "2", "3", "4", "5"));
  EXPECT_THAT(query_phones({}, 2), ElementsAre("1", "2"));
  EXPECT_THAT(query_phones({{"AREA", " North"}, {"stars", "dontcare"}}), ElementsAre("1", "2", "4"));
  EXPECT_THAT(query_phones({{"street", "low st"}, {"name", "ash"}}), ElementsAre("3", "4"));
  EXPECT_THAT(query_phones({{"name", "Café Émile"}}), ElementsAre("5"));
  EXPECT_THAT(query_phones({{"area", "east"}}), IsEmpty());
  EXPECT_THAT([&] { query_phones({{"area", "east"}, {"star", "3"}}); },
              ThrowsMessage<BadInput>(HasSubstr("did you mean 'stars'?")));
}

TEST(FullActs, AcceptAValueWithInvalidBytesAsJsonOutputShowsIt) {
  const Task task(make_irregular_source("env1"));
  EXPECT_NO_THROW(TestEnvironment(task).dialogue.validate_act("inform(name=joe's,note 1='caf\uFFFD \\\\\"')"));
}

}  // namespace
}  // namespace dialgym::slot_filling
