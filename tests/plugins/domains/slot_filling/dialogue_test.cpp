// Invariants of every dialogue of every domain.
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include <gtest/gtest.h>
#include <dialgym/error.hpp>
#include <dialgym/format.hpp>
#include <nlohmann/json.hpp>

#include "dialogue/act_text.hpp"
#include "slot_filling/hash_order.hpp"
#include "test_environment.hpp"

namespace dialgym::slot_filling {
namespace {

using Json = nlohmann::json;

// A random domain with three names, so that the alternatives are soon exhausted.
DomainData generate_domain(std::size_t constraints, std::size_t slots, std::size_t rows) {
  DomainData data{.type = "thing", .informable = {{"name", {"a", "b", "c", "rowless"}}}, .requestable = {"name"}};
  Random random(1);
  for (std::size_t row = 0; row < rows; ++row) data.rows.push_back({data.informable[0].values[row % 3]});
  for (std::size_t slot = 1; slot < slots; ++slot) {
    const std::string name = slot == 1 ? "near" : format_text("s{}", slot);
    const Strings values = slot % 2 == 0 ? Strings{"0", "1"} : Strings{"x", "y", "z"};
    data.requestable.push_back(name);
    if (slot <= constraints) data.system_requestable.push_back(name);
    if (slot <= constraints + 1) data.informable.emplace_back(name, values);
    for (Strings& row : data.rows) {
      row.push_back(random.chance(0.1) ? "not available" : values[random.below(values.size())]);
    }
  }
  return data;
}

// The numbers of constraint slots, slots and rows. In the last two, no goal has 2 or 3 matches.
const std::map<std::string, std::array<std::size_t, 3>> generated_shapes{
    {"widest", {max_constraint_slots, max_slots, 100}},
    {"smallest", {3, 4, 3}},
    {"two_constraints", {2, 4, 12}},
    {"one_constraint", {1, 2, 100}},
    {"one_row", {1, 3, 1}},
};

TaskSource make_task_source(const std::string& domain, const std::string& setting) {
  if (!generated_shapes.contains(domain)) return find_task(domain + "/" + setting, get_data_directories());
  TaskSource source = find_task("demo/" + setting, {});
  source.data = std::apply(generate_domain, generated_shapes.at(domain));
  return source;
}

struct Episode {
  std::uint64_t seed;
  std::vector<std::int32_t> actions{};
  std::vector<std::vector<float>> observations{};  // Before each action.
  Outcome last{};
  float reward = 0;

  Script script() const { return {seed, actions}; }
};

Episode run_episode(TestEnvironment& environment, std::uint64_t seed, const std::function<void()>& after_each = [] {}) {
  Episode episode{seed};
  Random random(seed);
  environment.reset(seed);
  while (!episode.last.done) {
    episode.observations.push_back(environment.observation);
    episode.actions.push_back(environment.sample_mixed_action(random));
    episode.last = environment.step(episode.actions.back());
    episode.reward += episode.last.reward;
    after_each();
  }
  return episode;
}

class EveryDomain : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const bool built_in = GetParam() == "demo" || generated_shapes.contains(GetParam());
    if (!built_in && get_data_directories().empty()) GTEST_SKIP() << "needs DIALGYM_DATA";
  }

  static void for_each_seed(std::uint64_t seeds,
                            const std::function<void(const Task&, TestEnvironment&, std::uint64_t)>& check) {
    for (const char* setting : {"env1", "env4", "env6", "ser45"}) {
      const Task task(make_task_source(GetParam(), setting));
      TestEnvironment environment(task);
      for (std::uint64_t seed = 0; seed < seeds && !HasFailure(); ++seed) {
        SCOPED_TRACE(format_text("{}, seed {}", setting, seed));
        check(task, environment, seed);
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryDomain,
                         testing::Values("demo", "widest", "smallest", "two_constraints", "one_constraint", "one_row",
                                         "cr", "sfr", "lap11", "TV", "SFHotels", "Laptops6", "CamHotels"),
                         [](const auto& test) { return test.param; });

TEST_P(EveryDomain, HasNormalizedBeliefsAndConsistentRewards) {
  for_each_seed(200, [](const Task&, TestEnvironment& environment, std::uint64_t seed) {
    const Episode episode = run_episode(environment, seed, [&] {
      ASSERT_TRUE(std::ranges::all_of(environment.observation, [](float entry) { return entry >= 0 && entry <= 1; }));
      ASSERT_EQ(std::ranges::max(environment.mask), 1);
      for (const Group& group : environment.spec.observation.groups) {
        if (group.kind != DG_GROUP_VALUES && group.kind != DG_GROUP_CATEGORIES) continue;
        ASSERT_NEAR(std::ranges::fold_left(group.of(std::span(environment.observation)), 0.0, std::plus{}), 1, 1e-5)
            << group.name;
      }
    });
    EXPECT_LE(episode.actions.size(), max_turns);
    if (std::cmp_equal(episode.last.failure_cause, std::to_underlying(Failure::wrong_venue))) {
      EXPECT_FALSE(environment.dialogue.user().goal().has_open_request());
    }
    EXPECT_EQ(episode.reward, (episode.last.success ? 20 : 0) - std::ssize(episode.actions));
    EXPECT_EQ(episode.last.failure_cause == DG_NONE, episode.last.success);
    EXPECT_LT(episode.last.failure_cause, std::ssize(environment.spec.failure_causes));
  });
}

TEST_P(EveryDomain, DependsOnlyOnTheSeedAndActions) {
  for_each_seed(30, [](const Task& task, TestEnvironment& used, std::uint64_t seed) {
    const Episode episode = run_episode(used, seed);
    // Each step is taken by a snapshot that overwrites another dialogue.
    TestEnvironment fresh(task);
    fresh.reset(seed);
    for (std::size_t turn = 0; turn < episode.actions.size(); ++turn) {
      ASSERT_EQ(fresh.observation, episode.observations[turn]);
      used.reset(seed + turn + 1);
      used.dialogue = fresh.dialogue;
      EXPECT_EQ(used.step(episode.actions[turn]).done, turn + 1 == episode.actions.size());
      fresh.step(episode.actions[turn]);
      ASSERT_EQ(used.observation, fresh.observation);
      ASSERT_EQ(used.mask, fresh.mask);
    }
  });
}

// Replays a transcript's n-best lists or true acts, and returns an observation for each decision.
std::vector<std::vector<float>> replay(TestEnvironment& environment, const Json& transcript, bool use_true_acts) {
  std::vector<std::vector<float>> observations;
  environment.dialogue.begin_replay(0);
  for (const Json& turn : transcript.at("turns")) {
    std::vector<dg_hypothesis> nbest;
    for (const Json& entry : turn.at("nbest")) {
      nbest.push_back({entry[0].get_ref<const std::string&>().c_str(), entry[1]});
    }
    if (use_true_acts) nbest = {{turn.at("user").get_ref<const std::string&>().c_str(), 1}};
    environment.dialogue.hear(turn.at("system").get<std::string>(), nbest, environment.view());
    observations.insert(observations.end(), turn.value("wasted", 0UZ) + turn.count("reply"), environment.observation);
  }
  return observations;
}

TEST_P(EveryDomain, HasTranscriptsThatReplayAndCleanTargetsOfTheTrueActs) {
  for_each_seed(15, [](const Task& task, TestEnvironment& environment, std::uint64_t seed) {
    const Episode episode = run_episode(environment, seed);
    const Json transcript = Json::parse(task.transcript(episode.script(), true));
    EXPECT_EQ(transcript.at("success").get<bool>(), episode.last.success);
    EXPECT_EQ(transcript.at("reward").get<float>(), episode.reward);
    EXPECT_EQ(replay(environment, transcript, false), episode.observations);

    std::vector<float> targets(episode.actions.size() * environment.observation.size());
    task.write_clean_targets(episode.script(), targets);
    EXPECT_EQ(replay(environment, transcript, true) | std::views::join | std::ranges::to<std::vector>(), targets);
  });
}

TEST(Transcript, OmitsHiddenStateAndRejectsInvalidScripts) {
  const Task task(find_task("demo/env3", {}));
  const Json begun = Json::parse(task.transcript({1, std::array{0}}, false));
  EXPECT_FALSE(begun.contains("goal_start") || begun.contains("goal_end") || begun["turns"][0].contains("user"));
  EXPECT_EQ(begun["turns"][0]["action"].get<std::string>(), "request_area");
  EXPECT_FALSE(begun["turns"].at(1).contains("reply"));
  EXPECT_THROW(task.transcript({1, std::array{TestEnvironment(task).action("reqmore")}}, false), BadInput);
  EXPECT_THROW(task.transcript({1, std::array{99}}, false), BadInput);
  EXPECT_THROW(task.transcript({1, std::vector<std::int32_t>(max_turns + 1, DG_ACTION_WASTE)}, false), BadInput);
}

TEST(Demo, ReachesEveryFailureCause) {
  const Task task(find_task("demo/env4", {}));
  TestEnvironment environment(task);
  std::set<std::int32_t> causes;
  for (std::uint64_t seed = 0; seed < 5000; ++seed) causes.insert(run_episode(environment, seed).last.failure_cause);
  EXPECT_EQ(causes.size(), failure_names.size() + 1);
}

// If this changes, so have users' dialogues: raise the task's version.
TEST(Demo, GivesTheSameDialoguesOnEveryMachine) {
  std::string transcripts;
  for (const char* id : {"demo/env1", "demo/env4", "demo/env5", "demo/env6", "demo/ser30"}) {
    const Task task(find_task(id, {}));
    TestEnvironment environment(task);
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      // Through the library, so that the hash does not depend on how a number is spelled.
      transcripts +=
          nlohmann::ordered_json::parse(task.transcript(run_episode(environment, seed).script(), true)).dump();
    }
  }
  EXPECT_EQ(python_hash(transcripts), 6508146532069562572U);
}

}  // namespace
}  // namespace dialgym::slot_filling
