// Replays ConvLab-3's recorded dialogues from their draws, and compares what the import derives with its files.
#include <map>
#include <stdexcept>
#include <string>

#include <zlib.h>
#include <dialgym/format.hpp>

#include "reference_test.hpp"

namespace dialgym::multiwoz {
namespace {

namespace fs = std::filesystem;

// Thrown, so that a replay stops at its first difference.
using Mismatch = std::runtime_error;

void require_equal(std::string_view field, const Json& actual, const Json& expected) {
  const bool are_close =
      actual.is_number() && expected.is_number() && std::abs(actual.get<double>() - expected.get<double>()) < 1e-9;
  if (!are_close && actual != expected)
    throw Mismatch(format_text("{} is {}, expected {}", field, actual.dump(), expected.dump()));
}

class DrawQueue final : public RecordedDraws {
 public:
  void append(const Json& draws) {
    for (const Json& draw : draws) draws_.push_back(&draw);
  }
  void require_empty() const {
    if (next_ < draws_.size()) throw Mismatch("the recorded draw " + draws_[next_]->dump() + " was not made");
  }

  double read_real() override { return pop_outcome("real"); }
  std::size_t read_index(std::size_t count) override { return require_between(pop_outcome("index"), 0, count - 1); }
  std::size_t read_integer(std::size_t minimum, std::size_t maximum) override {
    return require_between(pop_outcome("int"), minimum, maximum);
  }
  void read_permutation(std::span<std::uint8_t> indexes) override {
    const Json& outcome = pop_outcome("permutation");
    require_equal("the size of a permutation", indexes.size(), outcome.size());
    for (std::size_t index = 0; index < indexes.size(); ++index) indexes[index] = outcome[index];
  }

 private:
  static std::size_t require_between(std::size_t outcome, std::size_t minimum, std::size_t maximum) {
    if (outcome < minimum || outcome > maximum)
      throw Mismatch(format_text("the draw {} is not in {}..{}", outcome, minimum, maximum));
    return outcome;
  }

  const Json& pop_outcome(const char* kind) {
    if (next_ == draws_.size()) throw Mismatch(format_text("a draw of the kind {} was not recorded", kind));
    require_equal("the kind of a draw", kind, draws_[next_]->at(0));
    return draws_[next_++]->at(1);
  }

  std::vector<const Json*> draws_;
  std::size_t next_ = 0;
};

class TraceReplay {
 public:
  TraceReplay(const Model& model, const Json& trace) : model_(model), trace_(trace), dialogue_(model, nullptr) {}

  void replay() {
    const Json& turns = trace_.at("turns");
    user_draws_.append(trace_.at("goal_draws"));
    user_draws_.append(trace_.at("agenda_draws"));
    user_draws_.append(turns.at(0).at("user_draws"));
    dialogue_.reset(Draws(user_draws_), Draws(system_draws_));
    compare_goals("goal", dialogue_.get_evaluator().get_goal());
    double total_reward = 0;
    for (std::size_t index = 0; index < turns.size(); ++index) {
      const Json& turn = turns[index];
      compare_state(turn);
      make_system_turn(turn);
      user_draws_.append((index + 1 < turns.size() ? turns[index + 1] : trace_.at("last")).at("user_draws"));
      const float reward = dialogue_.finish_step();
      total_reward += reward;
      require_equal("reward", reward, turn.at("reward"));
      require_equal("done", dialogue_.is_done(), turn.at("done"));
    }
    compare_state(trace_.at("last"));
    compare_final_goals();
    compare_verdicts(total_reward);
  }

  std::size_t get_step_count() const { return dialogue_.get_step_count(); }

 private:
  enum class Naming { goal, system, user };

  Json describe_items(Items items, Naming naming) const {
    Json list = Json::array();
    for (const auto& [intent, domain, slot, value] : items) {
      std::string_view name = naming == Naming::goal ? get_goal_name(domain, slot) : get_act_name(domain, slot);
      if (naming == Naming::user && slot == Slot::none) name = "";
      list.push_back(std::array<std::string_view, 4>{get_intent_name(intent), schemas[domain].name, name,
                                                     model_.values.get_text(value)});
    }
    return list;
  }

  Json describe_slots(Domain domain, const SlotMap& slots) const {
    Json object = Json::object();
    for (const auto [slot, value] : slots) object[get_goal_name(domain, slot)] = model_.values.get_text(value);
    return object;
  }

  void compare_goals(const char* key, const Goal& goal) const {
    require_equal("the number of domains", goal.size(), trace_.at("domains").size());
    for (std::size_t index = 0; const DomainGoal& part : goal) {
      require_equal("a domain", schemas[part.domain].name, trace_.at("domains").at(index++));
      const Json& expected = trace_.at(key).at(schemas[part.domain].name);
      const auto compare_part = [&](const char* name, const SlotMap& slots) {
        require_equal(format_text("{}.{}", key, name), describe_slots(part.domain, slots),
                      expected.value(name, Json::object()));
      };
      compare_part("info", part.constraints);
      compare_part("fail_info", part.failing_constraints);
      compare_part("reqt", part.requests);
      compare_part("book", part.booking);
    }
  }

  void compare_state(const Json& turn) const {
    user_draws_.require_empty();
    require_equal("user", describe_items(dialogue_.get_user().get_reply(), Naming::user), turn.at("user"));
    require_equal("agenda", describe_items(dialogue_.get_user().get_agenda().get_items(), Naming::goal),
                  turn.at("agenda"));
    const Tracker& tracker = dialogue_.get_tracker();
    for (const Domain domain : task_domains) {
      const std::string_view name = schemas[domain].name;
      const Json belief = turn.at("belief").value(name, Json::object());
      for (const Slot slot : schemas[domain].belief_slots) {
        require_equal("a belief", model_.values.get_text(tracker.get_value(domain, slot)),
                      belief.value(get_act_name(domain, slot), ""));
      }
      require_equal("booked", tracker.is_booked(domain), std::ranges::contains(turn.at("booked"), Json(name)));
    }
    Json state = Json::array();
    Json forbidden = Json::array();
    for (std::size_t entry = 0; entry < state_width; ++entry) {
      if (tracker.get_state()[entry] != 0) state.push_back(tracker.get_state()[entry] == 1 ? Json(entry) : Json());
      if (entry < system_tuple_count && tracker.get_mask()[entry] == 0) forbidden.push_back(entry);
    }
    require_equal("state", state, turn.at("state"));
    require_equal("mask", forbidden, turn.at("mask"));
  }

  void make_system_turn(const Json& turn) {
    const auto compare_turn = [&](const char* key) {
      system_draws_.require_empty();
      if (turn.contains(key))
        require_equal(key, describe_items(dialogue_.get_system_turn(), Naming::system), turn[key]);
    };
    if (turn.contains("rule_draws")) {
      system_draws_.append(turn["rule_draws"]);
      dialogue_.set_expert_turn();
      if (trace_.at("policy") == "rule-offerbook") use_offerbook(dialogue_);
      compare_turn("rule_system");
      const char* key = trace_.at("policy") == "rule-vector" ? "actions" : "rule_actions";
      if (turn.contains(key)) require_equal(key, vectorize_turn(model_, dialogue_.get_system_turn()), turn[key]);
    }
    if (turn.contains("actions")) {
      system_draws_.append(turn.at("lexicalisation_draws"));
      auto indexes = turn["actions"].get<std::vector<std::int32_t>>();
      std::ranges::sort(indexes);
      dialogue_.set_actions(indexes, dialogue_.get_tracker());
    }
    compare_turn("system");
  }

  void compare_final_goals() const {
    const std::span<const Subgoal> subgoals = dialogue_.get_user().get_subgoals();
    compare_goals("final_goal", Goal(subgoals.begin(), subgoals.end()));
    for (const Subgoal& subgoal : subgoals) {
      const Json& expected = trace_.at("final_goal").at(schemas[subgoal.domain].name);
      require_equal("final_goal.booked", subgoal.is_booked, expected.value("booked", "?") == "yes");
    }
    compare_goals("evaluator_goal", dialogue_.get_evaluator().get_goal());
    // ConvLab-3 also notes a taxi's booking, which it never scores.
    for (const Domain domain : {Domain::hotel, Domain::restaurant, Domain::train}) {
      const auto row = dialogue_.get_evaluator().get_booked_row(domain);
      require_equal("evaluator_booked", row ? format_text("{:08}", *row) : "",
                    trace_.at("evaluator_booked").value(schemas[domain].name, ""));
    }
  }

  void compare_verdicts(double total_reward) const {
    const Json& expected = trace_.at("verdicts");
    const Verdicts& verdicts = dialogue_.get_verdicts();
    for (const auto& [name, value] : list_verdicts(dialogue_, total_reward)) {
      require_equal(name, value ? Json(*value) : Json(), expected.at(name));
    }
    require_equal("tp", verdicts.true_positive_count, expected.at("tp"));
    require_equal("fp", verdicts.false_positive_count, expected.at("fp"));
    require_equal("fn", verdicts.false_negative_count, expected.at("fn"));
    for (std::size_t index = 0; const std::string domain : trace_.at("domains")) {
      require_equal("domain_success", verdicts.domains[index++].is_strict_success() ? 1 : 0,
                    expected.at("domain_success").at(domain));
    }
    require_equal("user_reward", dialogue_.get_user().is_goal_complete() ? 80 : -40,
                  trace_.at("turns").back().at("user_reward"));
  }

  const Model& model_;
  const Json& trace_;
  Dialogue dialogue_;
  DrawQueue user_draws_, system_draws_;
};

std::vector<std::string> read_compressed_lines(const fs::path& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::vector<std::string> lines(1);
  for (std::array<char, 65536> buffer{}; gzgets(file.get(), buffer.data(), buffer.size()) != nullptr;) {
    lines.back() += buffer.data();
    if (lines.back().ends_with('\n')) lines.emplace_back();
  }
  std::erase_if(lines, [](const std::string& line) { return line.empty() || line == "\n"; });
  return lines;
}

TEST_F(ReferenceTest, EveryRecordedDialogueReplays) {
  const std::array tasks{open_task("multiwoz/convlab3"),
                         open_task("multiwoz/convlab3", {.adds_booking_reference = true})};
  std::size_t file_count = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const fs::path& path = entry.path();
    if (!path.string().ends_with(".jsonl.gz")) continue;
    ++file_count;
    const std::vector<std::string> lines = read_compressed_lines(path);
    EXPECT_FALSE(lines.empty()) << path;
    std::size_t failure_count = 0;
    for (const std::string& line : lines) {
      const Json trace = Json::parse(line);
      TraceReplay replay(*tasks[trace.at("booking_reference") == true ? 1 : 0]->model, trace);
      try {
        replay.replay();
      } catch (const Mismatch& mismatch) {
        if (++failure_count > 3) continue;
        ADD_FAILURE() << path << ", seed " << trace.at("seed").dump() << ", after step " << replay.get_step_count()
                      << ": " << mismatch.what();
      }
    }
    EXPECT_EQ(failure_count, 0) << "of " << lines.size() << " dialogues in " << path;
  }
  EXPECT_GT(file_count, 0) << "no *.jsonl.gz in " << directory;
}

TEST_F(ReferenceTest, LabelsAndActionNamesAreTheRecordedOnes) {
  const Json layouts = Json::parse(std::ifstream(directory / "layouts.json"));
  for (const char* id : {"multiwoz/convlab3", "multiwoz/strict", "multiwoz/noisy"}) {
    TaskSpec spec = open_task(id)->spec();
    if (spec.error_rate > 0) spec.observation.labels.resize(state_width);
    Json names = Json::array();
    for (const Action& action : spec.actions) names.push_back(action.name);
    EXPECT_NO_THROW(require_equal("observation_labels", spec.observation.labels, layouts.at("observation_labels")));
    EXPECT_NO_THROW(require_equal("action_names", names, layouts.at("action_names")));
  }
}

// A replay supplies the outcomes of weighted draws, so it cannot see wrong weights.
TEST_F(ReferenceTest, GoalModelHasTheRecordedWeights) {
  const Json expected = Json::parse(std::ifstream(directory / "new_goal_model.json"));
  const auto task = open_task("multiwoz/convlab3");
  const auto expect_weights = [](const Weights& weights, const Json& entries) {
    ASSERT_EQ(weights.cumulative.size(), entries.size());
    double sum = 0;
    for (std::size_t index = 0; index < entries.size(); ++index) {
      EXPECT_EQ(weights.cumulative[index], sum += entries[index].at(1).get<double>());
    }
  };
  expect_weights(task->model->goals.ordering_weights, expected.at("orderings"));
  for (const Domain domain : task_domains) {
    const DomainGoalModel& goals = task->model->goals.domains[domain];
    const Json& tables = expected.at("domains").at(schemas[domain].name);
    expect_weights(goals.combination_weights, tables.at("combinations"));
    EXPECT_EQ(goals.booking_probability, tables.at("book_probability").get<double>());
    for (std::size_t index = 0; const Json& request : tables.at("requests")) {
      EXPECT_EQ(goals.requests.at(index++).probability, request.at(1).get<double>());
    }
    for (const auto& [key, distributions] :
         {std::pair("info", &goals.constraints), std::pair("book", &goals.booking)}) {
      for (std::size_t index = 0; const Json& table : tables.at(key)) {
        EXPECT_EQ(distributions->at(index).probability, table.at("probability").get<double>());
        expect_weights(distributions->at(index++).weights, table.at("values"));
      }
    }
  }
}

}  // namespace
}  // namespace dialgym::multiwoz
