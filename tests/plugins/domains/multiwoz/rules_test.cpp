// The strict rules, the error channel, full acts, the composite actions and the pickle reader.
#include <functional>
#include <numeric>
#include <string>

#include <gmock/gmock.h>
#include <dialgym/error.hpp>
#include <dialgym/random_action_set.hpp>

#include "multiwoz/data/pickle.hpp"
#include "reference_test.hpp"

namespace dialgym::multiwoz {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct PolicyScores {
  double success = 0, reward = 0;
};

PolicyScores evaluate_policy(const Task& task, const std::function<void(Dialogue&)>& set_turn) {
  constexpr std::size_t count = 2000;
  PolicyScores scores;
  Dialogue dialogue(*task.model, task.channel.get());
  for (std::size_t index = 0; index < count; ++index) {
    for (dialogue.reset(derive_seed(101, index)); !dialogue.is_done(); scores.reward += dialogue.finish_step())
      set_turn(dialogue);
    scores.success += dialogue.get_verdicts().failure ? 0 : 1;
  }
  return {scores.success / count, scores.reward / count};
}

class StrictTest : public DataTest {
 protected:
  void SetUp() override {
    DataTest::SetUp();
    if (IsSkipped()) return;
    task = open_task("multiwoz/strict");
    dialogue = std::make_unique<Dialogue>(*task->model, nullptr);
  }

  // Starts a dialogue whose goal is one domain that satisfies `is_suitable`, and lets the user state its constraints.
  void start_dialogue(Domain domain, const std::function<bool(const DomainGoal&)>& is_suitable) {
    for (std::uint64_t seed = 0;; ++seed) {
      dialogue->reset(seed);
      const Goal& goal = dialogue->get_evaluator().get_goal();
      if (goal.size() == 1 && goal[0].domain == domain && goal[0].failing_constraints.empty() && is_suitable(goal[0]))
        break;
    }
    while (dialogue->get_user().get_agenda().has_search_inform(domain)) say("reqmore()");
  }

  void start_phone_request() {
    start_dialogue(Domain::hotel, [&](const DomainGoal& goal) {
      return goal.booking.empty() && goal.requests.size() == 1 && goal.requests.contains(Slot::phone) &&
             task->model->database[Domain::hotel].find_rows(goal.constraints.get_entries(), {}) > 1;
    });
  }

  void say(const std::string& act) {
    dialogue->set_turn(parse_system_turn(*task, act));
    dialogue->finish_step();
  }

  // SLOT="VALUE" of a row that matches the belief.
  std::string describe_cell(Slot slot, std::size_t rank = 1) const {
    const Domain domain = dialogue->get_evaluator().get_goal()[0].domain;
    const Value cell = task->model->database[domain][dialogue->get_tracker().get_matches(domain).rows[rank - 1]][slot];
    return format_text(R"({}="{}")", format_slot_name(domain, slot), task->model->values.get_text(cell));
  }

  void inform_cells(const std::vector<std::string>& cells) {
    std::string act;
    for (const std::string& cell : cells) act += (act.empty() ? "inform(" : ",") + cell;
    say(act + ')');
  }

  std::string format_reply() const {
    return format_act(task->model->values, convert_turn(dialogue->get_user().get_reply()));
  }
  bool has_succeeded() const { return dialogue->is_done() && !dialogue->get_verdicts().failure; }

  std::unique_ptr<Task> task;
  std::unique_ptr<Dialogue> dialogue;
};

TEST_F(StrictTest, AnswerCountsOnlyAfterItsRequest) {
  start_phone_request();
  inform_cells({describe_cell(Slot::name), describe_cell(Slot::phone)});
  EXPECT_EQ(format_reply(), "request(hotel-phone)");
  inform_cells({describe_cell(Slot::phone)});
  EXPECT_TRUE(has_succeeded());
}

TEST_F(StrictTest, AnswerNeedsAnOffer) {
  start_phone_request();
  say("reqmore()");
  inform_cells({describe_cell(Slot::phone)});
  EXPECT_EQ(format_reply(), "request(hotel-phone)");
}

TEST_F(StrictTest, AnswerMustBeTrueOfTheOfferedEntity) {
  start_phone_request();
  say("reqmore()");
  inform_cells({describe_cell(Slot::name, 1), describe_cell(Slot::phone, 2)});
  ASSERT_TRUE(dialogue->is_done());
  EXPECT_TRUE(dialogue->get_verdicts().failure == Failure::wrong_answer);
}

TEST_F(StrictTest, UserReadsOnlyTheFirstItems) {
  start_phone_request();
  say("reqmore()");
  std::vector cells(task->model->item_limit, describe_cell(Slot::name));
  cells.push_back(describe_cell(Slot::phone));
  inform_cells(cells);
  EXPECT_EQ(format_reply(), "request(hotel-phone)");
  cells.erase(cells.begin());
  inform_cells(cells);
  EXPECT_TRUE(has_succeeded());
}

TEST_F(StrictTest, BookingNeedsTheUsersDetailsAndCanBeRepeated) {
  start_dialogue(Domain::train, [](const DomainGoal& goal) { return goal.requests.empty(); });
  const std::string people =
      task->model->values.get_text(dialogue->get_evaluator().get_goal()[0].booking[Slot::people]);
  const std::size_t row = dialogue->get_tracker().get_matches(Domain::train).rows[0];
  const auto book = [&](const std::string& count) {
    say(format_text("book(train={:08},train-book_people={})", row, count));
  };
  const std::string correction = format_text(R"(inform(train-book_people="{}"))", people);
  book(people);  // The user has not said so yet.
  EXPECT_EQ(format_reply(), correction);
  book("99");
  EXPECT_EQ(format_reply(), correction);
  book(people);
  EXPECT_TRUE(has_succeeded());
}

// Any failure of a policy that serves the user would be a false one.
TEST_F(StrictTest, ExpertAlwaysSucceedsAndInformAllFallsBehind) {
  const PolicyScores expert = evaluate_policy(*task, &Dialogue::set_expert_turn);
  const PolicyScores inform_all = evaluate_policy(*task, [&](Dialogue& current) {
    current.set_actions(choose_inform_all(*task->model, current), current.get_tracker());
  });
  EXPECT_EQ(expert.success, 1);
  EXPECT_LT(inform_all.reward, expert.reward - 30);
  RecordProperty("expert", format_text("success {}, return {}", expert.success, expert.reward));
  RecordProperty("inform_all", format_text("success {}, return {}", inform_all.success, inform_all.reward));
}

// Runs random dialogues, and calls `check` before each step.
void visit_random_turns(const Task& task, const std::function<void(Environment&, View, ActionSet)>& check) {
  std::vector<float> observation(task.spec().observation.width);
  std::vector<std::uint8_t> mask(task.spec().actions.size());
  Environment environment(task);
  Random random(101);
  for (int dialogue = 0; dialogue < 100; ++dialogue) {
    for (environment.reset(random(), {observation, mask}); !environment.get_dialogue().is_done();) {
      const RandomActionSet actions(mask, random);
      check(environment, {observation, mask}, actions.get_indexes());
      // The expert's steps take the dialogue past its first domain.
      environment.replay_action(random.chance(0.5) ? ActionView(actions.get_indexes()) : DG_ACTION_EXPERT,
                                {observation, mask});
    }
  }
}

TEST_F(DataTest, SetAndItsFullActHaveTheSameEffect) {
  for (const char* id : {"multiwoz/convlab3", "multiwoz/strict", "multiwoz/noisy"}) {
    const auto task = open_task(id, {.has_masks = false, .adds_booking_reference = true});
    visit_random_turns(*task, [](Environment& environment, View view, ActionSet indexes) {
      Environment by_set = environment;
      Environment by_act = environment;
      std::vector<float> expected(view.observation.size());
      std::vector<float> actual(view.observation.size());
      const float reward = by_set.replay_action(indexes, {expected, view.mask}).reward;
      const std::string_view act = by_set.read_turn_acts().system_act.text;
      ASSERT_EQ(by_act.replay_action(act, {actual, view.mask}).reward, reward) << act;
      ASSERT_TRUE(actual == expected) << act;
    });
  }
}

TEST_F(DataTest, InvalidActIsRejectedWithItsCause) {
  const auto task = open_task("multiwoz/strict");
  for (const auto& [act, cause] : {std::pair("tell(hotel)", "unknown type 'tell'"),
                                   {"inform(area=east)", "unknown slot 'area'"},
                                   {"inform(hotel-food=thai)", "expected one of hotel-address"},
                                   {"inform(hotel-area=mars)", "unknown value 'mars' of hotel-area"},
                                   {"inform(hotel-area)", "hotel-area needs a value"},
                                   {"inform(hotel-area=\"east)", "a quote is not closed"},
                                   {"request(hotel)", "a request takes slots"},
                                   {"reqmore() bye()", "expected ';' before 'bye()'"}}) {
    const auto parse = [&, text = std::string_view(act)] { parse_system_turn(*task, text); };
    EXPECT_THAT(parse, ThrowsMessage<BadInput>(HasSubstr(cause)));
  }
}

TEST_F(DataTest, NoisyBeliefsAreDistributionsAndTheTopHypothesisIsWrongAtTheErrorRate) {
  const auto task = open_task("multiwoz/noisy");
  double turn_count = 0;
  double error_count = 0;
  visit_random_turns(*task, [&](Environment& environment, View view, ActionSet /*indexes*/) {
    for (const Group& group : task->spec().observation.groups) {
      if (group.kind != DG_GROUP_VALUES) continue;
      ASSERT_NEAR(std::ranges::fold_left(group.of(view.observation), 0.0, std::plus()), 1, 1e-4) << group.name;
    }
    const Dialogue& dialogue = environment.get_dialogue();
    ++turn_count;
    error_count +=
        dialogue.get_nbest().front().act == task->channel->convert_turn(dialogue.get_user().get_reply()) ? 0 : 1;
  });
  EXPECT_NEAR(error_count / turn_count, 0.3, 4 * std::sqrt(0.3 * 0.7 / turn_count));
}

// It also shows that the channel has an entry for every value that the user says.
TEST_F(DataTest, NoisyTaskWithoutErrorsHasTheBeliefOfTheStrictTask) {
  const auto noisy = open_task("multiwoz/noisy", {.error_rate = 0});
  Tracker expected(*noisy->model);
  visit_random_turns(*noisy, [&](Environment& environment, View /*view*/, ActionSet /*indexes*/) {
    const Dialogue& dialogue = environment.get_dialogue();
    if (dialogue.get_step_count() == 0) expected = Tracker(*noisy->model);
    expected.track_user_turn(dialogue.get_user().get_reply());
    for (const Domain domain : task_domains) {
      for (const Slot slot : schemas[domain].belief_slots) {
        ASSERT_EQ(dialogue.get_tracker().get_value(domain, slot), expected.get_value(domain, slot));
      }
    }
  });
}

TEST_F(DataTest, CleanTargetAsSuppliedBeliefRemovesTheNoise) {
  const auto task = open_task("multiwoz/noisy");
  const std::size_t width = task->spec().observation.width;
  std::vector<float> observation(width);
  std::vector<std::uint8_t> mask(system_tuple_count);
  Environment environment(*task);
  for (std::uint64_t seed = 101; seed < 141; ++seed) {
    environment.reset(seed, {observation, mask});
    std::vector<std::int32_t> words;
    for (Outcome outcome; !outcome.done;) {
      // The target of this turn does not depend on its action.
      words.push_back(DG_ACTION_WASTE);
      std::vector<float> targets(width * PackedActions{words}.count_actions());
      write_clean_targets(*task, {seed, words}, targets);
      words.pop_back();
      const std::span<float> belief = std::span(targets).last(width);
      const std::vector clean_target(std::from_range, belief);
      environment.set_belief({belief, mask});
      ASSERT_TRUE(std::ranges::equal(belief, clean_target));

      const std::string act = environment.resolve_action(DG_ACTION_EXPERT);
      words.append_range(std::array<std::int32_t, 2>{DG_ACTION_ACT_TAG, static_cast<std::int32_t>(act.size())});
      const std::size_t offset = words.size();
      words.resize(offset + ((act.size() + 3) / 4));
      act.copy(reinterpret_cast<char*>(&words[offset]), act.size());
      outcome = environment.replay_action(act, {observation, mask});
      ASSERT_EQ(outcome.done, outcome.success) << "seed " << seed;
    }
  }
}

TEST(RandomActionSetTest, ChoosesOnlyAllowedActionsWhenFewerThanFiveAre) {
  const std::array<std::uint8_t, 6> mask{0, 1, 0, 0, 1, 0};
  Random random(101);
  for (int trial = 0; trial < 100; ++trial) {
    const std::vector indexes(std::from_range, RandomActionSet(mask, random).get_indexes());
    EXPECT_THAT(indexes, testing::AnyOf(std::vector{1}, std::vector{4}, std::vector{1, 4}));
  }
}

TEST(PickleTest, ReadsContainersAndRejectsOtherClasses) {
  using namespace std::string_view_literals;
  // pickle.dumps({"a": collections.Counter({"b": 0.5})}, protocol=3), without its memo.
  constexpr auto bytes = "\x80\x03}X\x01\0\0\0accollections\nCounter\n}X\x01\0\0\0bG?\xe0\0\0\0\0\0\0s\x85Rs."sv;
  EXPECT_EQ(Pickle(bytes).get_root()["a"]["b"].number, 0.5);
  for (std::size_t size = 0; size < bytes.size(); ++size) EXPECT_THROW(Pickle(bytes.substr(0, size)), BadInput);
  EXPECT_THAT([] { Pickle("cdecimal\nDecimal\n."); },
              ThrowsMessage<BadInput>(HasSubstr("other than collections.Counter")));
}

}  // namespace
}  // namespace dialgym::multiwoz
