// Statistics of many dialogues under three fixed policies, against PyDial's.
#include <cmath>
#include <iostream>
#include <map>

#include "reference_test.hpp"

namespace dialgym::slot_filling {
namespace {

constexpr int dialogues = 4000;

// A rule-based policy on the observation and the mask, with a random action in 10% of turns.
class ScriptedPolicy {
 public:
  explicit ScriptedPolicy(const TestEnvironment& environment) : environment_(environment) {
    for (const Action& action : environment.spec.actions) {
      if (action.kind != "request") continue;
      slots_.push_back(*std::ranges::find(environment.spec.observation.groups, action.slot, &Group::slot));
    }
    for (const char* label : {"method=byconstraints", "method=byname", "method=byalternatives", "discriminable@5"}) {
      watched_entries_.push_back(static_cast<std::size_t>(environment.spec.observation.find(label)));
    }
  }

  std::int32_t act(Random& random) const {
    if (!random.chance(0.1)) {
      for (const std::string& name : rank_actions(random)) {
        if (environment_.allows(name)) return environment_.action(name);
      }
    }
    std::vector<std::uint8_t> mask_without_bye = environment_.mask;
    mask_without_bye[static_cast<std::size_t>(environment_.action("bye"))] = 0;
    return sample_allowed_action(mask_without_bye, random);
  }

 private:
  Strings rank_actions(Random& random) const {
    constexpr double margin = 1e-4;
    const std::vector<float>& observation = environment_.observation;
    const double searching = observation[watched_entries_[0]] + margin;
    const double by_name = observation[watched_entries_[1]];
    Strings names;
    if (observation[watched_entries_[2]] > std::max(searching, by_name + margin)) {
      names.emplace_back("inform_alternatives");
    }
    if (by_name > searching) names.emplace_back("inform_byname");
    int likely = 0;
    Strings unknown;
    for (const Group& slot : slots_) {
      const float top =
          std::max(*std::max_element(observation.begin() + slot.first, observation.begin() + slot.none_entry),
                   observation[static_cast<std::size_t>(slot.dontcare_entry)]);
      if (top > 0.31 && top < 0.71) names.push_back("confirm_" + slot.name);
      if (top > 0.51) ++likely;
      if (top < 0.71) unknown.push_back("request_" + slot.name);
    }
    if (likely >= 4 || observation[watched_entries_[3]] < 0.5) names.emplace_back("inform");
    if (!unknown.empty()) names.push_back(unknown[random.below(unknown.size())]);
    names.insert(names.end(), {"inform", "reqmore"});
    return names;
  }

  const TestEnvironment& environment_;
  std::vector<Group> slots_;
  std::vector<std::size_t> watched_entries_;
};

struct RunningMean {
  double count = 0, sum = 0, squares = 0;

  void add(auto value) {
    const auto number = static_cast<double>(value);
    count += 1;
    sum += number;
    squares += number * number;
  }
  double mean() const { return sum / count; }
  double deviation() const { return std::sqrt((squares / count) - (mean() * mean())); }
};

struct Metrics {
  std::map<std::string_view, RunningMean> means;
  std::map<std::string, double> user_acts, actions;  // Counts.
};

Metrics measure_metrics(const Task& task, const std::string& policy, std::uint64_t seed) {
  TestEnvironment environment(task);
  const ScriptedPolicy scripted(environment);
  Random random(seed);
  Metrics metrics;
  auto& means = metrics.means;
  for (int index = 0; index < dialogues; ++index) {
    environment.reset(random());
    means["goal_constraints"].add(environment.dialogue.sample_initial_goal().constraints().size());
    means["goal_requests"].add(environment.dialogue.sample_initial_goal().requests().size());
    Outcome outcome;
    float reward = 0;
    int turns = 0;
    for (; !outcome.done; ++turns) {
      const Act& user_act = environment.dialogue.user().last_act();
      const std::span<const Hypothesis> nbest = environment.dialogue.hypotheses();
      ++metrics.user_acts[std::string(get_type_name(user_act.type))];
      means["items_per_user_act"].add(user_act.items.size());
      means["nbest_length"].add(nbest.size());
      means["top_confidence"].add(nbest[0].score);
      means["top_is_true_act"].add(nbest[0].act == user_act);
      std::int32_t action = DG_ACTION_EXPERT;
      if (policy != "handcrafted") {
        action = policy == "random" ? sample_allowed_action(environment.mask, random) : scripted.act(random);
        ++metrics.actions[environment.spec.actions[static_cast<std::size_t>(action)].kind];
      }
      outcome = environment.step(action);
      reward += outcome.reward;
    }
    means["success"].add(outcome.success);
    means["reward"].add(reward);
    means["turns"].add(turns);
  }
  return metrics;
}

void check_shares(std::map<std::string, double> counts, const Json& recorded, double turns) {
  for (const auto& [name, share] : recorded.items()) counts.try_emplace(name, 0);
  for (const auto& [name, count] : counts) EXPECT_NEAR(count / turns, recorded.value(name, 0.0), 0.04) << name;
}

TEST_F(ReferenceTest, StatisticsAgreeWithinSamplingError) {
  std::map<std::string, RunningMean> z_scores;
  double largest = 0;
  std::uint64_t seed = 0;
  for (const Json& row : read(directory / "statistics.jsonl")) {
    const Task task(find_task(row.at("task").get<std::string>(), get_data_directories()));
    SCOPED_TRACE(task.spec().id + " " + row.at("policy").get<std::string>());
    Metrics metrics = measure_metrics(task, row.at("policy"), ++seed);

    for (const std::string name : {"success", "reward", "turns"}) {
      const RunningMean& measured = metrics.means[name];
      const double floor = name == "success" ? 0.05 : 0;
      const double error =
          std::hypot(std::max(floor, row[name]["sd"].get<double>()) / std::sqrt(row["dialogues"].get<double>()),
                     std::max(floor, measured.deviation()) / std::sqrt(measured.count));
      const double z = (measured.mean() - row[name]["mean"].get<double>()) / error;
      EXPECT_LT(std::abs(z), 4) << name << " " << measured.mean() << " for " << row[name]["mean"];
      z_scores[name].add(z);
      largest = std::max(largest, std::abs(z));
    }
    for (const auto& [name, tolerance] : std::map<std::string_view, double>{{"items_per_user_act", 0.12},
                                                                            {"nbest_length", 0.12},
                                                                            {"top_confidence", 0.03},
                                                                            {"top_is_true_act", 0.03},
                                                                            {"goal_constraints", 0.25},
                                                                            {"goal_requests", 0.25}}) {
      EXPECT_NEAR(metrics.means[name].mean(), row.at(name).get<double>(), tolerance) << name;
    }
    check_shares(metrics.user_acts, row.at("user_acts"), metrics.means["turns"].sum);
    if (row.contains("actions")) check_shares(metrics.actions, row["actions"], metrics.means["turns"].sum);
  }

  // Detects a small bias that all rows share.
  for (const auto& [name, z] : z_scores) {
    const double rms = std::sqrt(z.squares / z.count);
    std::cout << format_text("{}: z-scores of {} rows have mean {:.2f} and root mean square {:.2f}\n", name, z.count,
                             z.mean(), rms);
    EXPECT_LT(rms, 1.35) << name;
    EXPECT_LT(std::abs(z.mean()), 4 / std::sqrt(z.count)) << name;
  }
  std::cout << format_text("the largest is {:.2f}\n", largest);
}

}  // namespace
}  // namespace dialgym::slot_filling
