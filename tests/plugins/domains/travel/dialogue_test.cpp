#include <numeric>

#include <gmock/gmock.h>

#include <dialgym/error.hpp>

#include "dialogue/act_text.hpp"
#include "test_environment.hpp"
#include "travel/layout.hpp"

namespace dialgym::travel {
namespace {

using Dialogues = TaskFixture;

TEST_P(Dialogues, ExpertSatisfiesEveryGoalWithoutNoise) {
  const Task noiseless_task(source, 0);
  TestEnvironment environment(noiseless_task);
  for (std::uint64_t seed = 0; seed < 5000; ++seed) {
    environment.reset(derive_seed(1, seed));
    Outcome outcome;
    while (!outcome.done) outcome = environment.step(get_action_index(select_expert_action(environment.tracker())));
    ASSERT_TRUE(outcome.success) << seed;
    ASSERT_EQ(environment.belief("flight.done") + environment.belief("hotel.done"), 2) << seed;
  }
}

TEST_P(Dialogues, ObservationsAreNormalizedAndReproducibleByReplay) {
  TestEnvironment environment(*task);
  TestEnvironment replayer(*task);
  Random random(1);
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    environment.reset(seed);
    replayer.dialogue.begin_replay(0);
    do {
      const auto text = [&](const Act& act) { return format_act(act, task->database.vocabulary(), act_names); };
      Strings texts;
      std::vector<dg_hypothesis> nbest;
      texts.reserve(environment.dialogue.hypotheses().size());
      for (const auto& [act, score] : environment.dialogue.hypotheses()) {
        nbest.push_back({texts.emplace_back(text(act)).c_str(), score});
      }
      replayer.dialogue.hear(text(environment.dialogue.prompt()), nbest, replayer.view());
      ASSERT_EQ(replayer.observation, environment.observation);
      ASSERT_EQ(replayer.mask, environment.mask);
      ASSERT_TRUE(is_allowed(select_expert_action(environment.tracker()), environment.tracker()));

      for (const Group& group : environment.layout.groups) {
        const std::span entries = group.of(std::span(environment.observation));
        const float sum = std::accumulate(entries.begin(), entries.end(), 0.0F);
        ASSERT_TRUE(std::ranges::min(entries) >= 0 && std::ranges::max(entries) <= 1) << group.name;
        ASSERT_TRUE(group.kind != DG_GROUP_VALUES || std::abs(sum - 1) < 1e-5) << group.name;
        ASSERT_TRUE(group.kind != DG_GROUP_SUBSET || sum < 1 + 1e-5) << group.name;
      }
    } while (!environment.step(environment.sample_mixed_action(0.5, random)).done);
  }
}

INSTANTIATE_TEST_SUITE_P(Travel, Dialogues, all_tasks());

struct ReplayEnvironment : TestEnvironment {
  explicit ReplayEnvironment(const Task& task) : TestEnvironment(task) { dialogue.begin_replay(0); }

  void hear(const std::string& system, const char* user, double score = 1) {
    const dg_hypothesis heard{user, score};
    dialogue.hear(system, {&heard, 1}, view());
  }
  std::string act(SummaryAction summary_action, const char* answer) {
    std::string booked = dialogue.reply(get_action_index(summary_action));
    hear(booked, answer);
    return booked;
  }
};

TEST(Travel, ABookingThatLeavesNoHotelMustBeRevised) {
  const Task task(make_small_source(), 0);
  ReplayEnvironment replay(task);
  replay.hear("hello()", "inform(destination=birch,party=2)");
  EXPECT_THAT(replay.act({ActionKind::offer, flight}, "affirm()"), testing::HasSubstr("2030-01-01"));
  replay.act({ActionKind::book, flight}, "ack()");
  EXPECT_EQ(replay.belief("flight.done"), 1);
  EXPECT_EQ(replay.mask[get_action_index({ActionKind::offer, flight})], 0);

  EXPECT_THAT(replay.act({ActionKind::offer, hotel}, "negate(stars=4)"), testing::HasSubstr("plain"));
  EXPECT_EQ(replay.belief("flight.choice=blocks"), 1);
  EXPECT_EQ(replay.belief("flight.done"), 0);
  EXPECT_THAT(replay.act({ActionKind::offer, flight}, "inform(budget=1700)"), testing::HasSubstr("2030-01-02"));
  EXPECT_EQ(replay.belief("trips=0"), 1);
  replay.act({ActionKind::no_result, hotel}, "negate(budget=1800)");
  EXPECT_THAT(replay.act({ActionKind::offer, hotel}, "affirm()"), testing::HasSubstr("grand"));
}

TEST(Travel, BeliefsFollowTheFocusRule) {
  const Task task(make_small_source(), 0);
  ReplayEnvironment replay(task);
  replay.hear("", "inform(party=2)", 0.6);
  EXPECT_EQ(replay.dialogue.prompt(), Act{ActType::hello});
  replay.hear("request(party)", "inform(party=3)", 0.5);
  EXPECT_FLOAT_EQ(replay.belief("party=#1"), 0.5);
  EXPECT_FLOAT_EQ(replay.belief("party=#2"), 0.3);
  replay.hear("confirm(party=2)", "affirm()", 0.9);
  EXPECT_FLOAT_EQ(replay.belief("party=#1"), 0.93);
  EXPECT_FLOAT_EQ(replay.belief("party=**NONE**"), 0.02);
}

TEST(Travel, OfferOfAnUnknownRowIsRejected) {
  const Task task(make_small_source(), 0);
  ReplayEnvironment replay(task);
  for (const char* act : {"offer()", "offer(flight=F9,party=1)", "book(stay=S1)", "book(flight,party=1)"}) {
    EXPECT_THROW(replay.hear(act, "affirm()"), BadInput) << act;
  }
  replay.hear("book(party=1,stay=s1)", "affirm()");
  EXPECT_EQ(replay.belief("hotel.choice=booked"), 1);
}

TEST(Travel, CleanTargetMarksWhetherTheTopValueIsCorrect) {
  const Task task(find_task("travel-demo/a", {}), 0.5);
  TestEnvironment environment(task);
  const std::array<std::int32_t, 1> actions{DG_ACTION_EXPERT};
  std::vector<float> target(environment.layout.width);
  int wrong = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    environment.reset(seed);
    task.write_clean_targets({seed, actions}, target);
    const bool right = environment.tracker().belief(slot::destination).top().value ==
                       environment.dialogue.user().constraints()[slot::destination];
    ASSERT_EQ(target[environment.layout.find("destination=#1")], right ? 1 : 0);
    wrong += right ? 0 : 1;
  }
  EXPECT_GT(wrong, 30);
}

TEST(Travel, OnlyTheDemoDataIsPublic) {
  EXPECT_EQ(Task(find_task("travel-demo/a", {}), 0).spec().data_visibility, DG_DATA_PUBLIC);
  EXPECT_EQ(Task(make_small_source(), 0).spec().data_visibility, DG_DATA_RESTRICTED);
}

TEST(Travel, RecordedActsBecomeTokens) {
  CorpusData corpus_data;
  corpus_data.dialogues.push_back(
      {.turns = {
           {true, {{"greeting"}, {"inform", {"intent", "dst_city", "n_adults", "n_children"}}}},
           {false, {{"sorry"}, {"request", {"budget"}}}},
           {false, {{"offer", {"id", "category"}}, {"offer", {"id", "price"}}}},
           {false, {{"greeting"}}},
           {false, {{"inform", {"action"}}, {"goodbye"}}},
       }});
  corpus_data.dialogues.push_back({.turns = {{false, {{"no_result", {"or_city"}}}}}, .held_out = true});
  const Corpus corpus(corpus_data);
  const auto names = [&](bool held_out) {
    const dg_corpus& part = corpus.split(held_out);
    Strings all;
    for (const std::int32_t token : std::span(part.tokens, part.offsets[part.sequence_count])) {
      const auto [name, action] = part.vocabulary[token];
      all.push_back(action == DG_NONE ? std::string("user ") + name : get_action_name(summary_actions.at(action)));
    }
    return all;
  };
  EXPECT_EQ(names(false), (Strings{"user hello", "user inform(destination)", "user inform(party)", "request_budget",
                                   "offer_hotel", "offer_flight", "book_flight", "book_hotel", "close"}));
  EXPECT_EQ(names(true), Strings{"no_result_flight"});
  EXPECT_EQ(corpus.coverage().wizard_acts.mapped, 6);
  EXPECT_EQ(corpus.coverage().wizard_acts.all, 8);
}

using Frames = TaskFixture;
INSTANTIATE_TEST_SUITE_P(Real, Frames, testing::Values("travel/a"));

// The totals are the corpus's own counts, and the mapped counts are those of docs/travel.md.
TEST_P(Frames, HasTheDocumentedCoverage) {
  const Corpus corpus(source.corpus_data);
  const auto [acts, turns, user_acts] = corpus.coverage();
  EXPECT_EQ(acts.all + user_acts.all, 28'295);
  EXPECT_EQ(turns.all, 9'579);
  EXPECT_EQ((std::array{acts.mapped, turns.mapped, user_acts.mapped}), (std::array{12'705UZ, 9'085UZ, 14'172UZ}));
}

}  // namespace
}  // namespace dialgym::travel
