// Dialogues recorded from PyDial, replayed turn by turn.
#include <iostream>
#include <map>

#include "dialogue/act_text.hpp"
#include "reference_test.hpp"

namespace dialgym::slot_filling {
namespace {

class Traces : public ReferenceTest {
 protected:
  void for_each_dialogue(auto check) const {
    std::size_t count = 0;
    for (const auto& file : std::filesystem::directory_iterator(directory / "traces")) {
      const std::vector<Json> dialogues = read(file.path());
      const Task task(find_task(dialogues.at(0).at("task").get<std::string>(), get_data_directories()));
      for (std::size_t line = 0; line < dialogues.size(); ++line, ++count) {
        SCOPED_TRACE(task.spec().id + ", line " + std::to_string(line + 1));
        check(task, dialogues[line]);
      }
    }
    ASSERT_GT(count, 0);
    std::cout << format_text("{} dialogues\n", count);
  }
};

Act parse_recorded_act(const Json& text, const Task& task) {
  return parse_act(text.get<std::string>(), task.domain.vocabulary);
}

Goal parse_recorded_goal(const Json& recorded, const Domain& domain) {
  Goal goal(domain);
  goal.patience = recorded.at("patience");
  const auto find_slot = [&](const std::string& name) { return domain.vocabulary.find(name).value_or(no_slot); };
  const auto find_value = [&](SlotId slot, const Json& text) {
    return domain.vocabulary.slots.at(slot).find(text.get<std::string>()).value_or(unknown_value);
  };
  for (const Json& constraint : recorded.at("constraints")) {
    const SlotId slot = find_slot(constraint[0]);
    constraint[1] == "=" ? goal.set_constraint(slot, find_value(slot, constraint[2]))
                         : goal.exclude_venue(find_value(slot, constraint[2]));
  }
  for (const auto& [name, answer] : recorded.at("requests").items()) {
    answer.is_null() ? goal.open_request(find_slot(name))
                     : goal.fill_request(find_slot(name), find_value(find_slot(name), answer));
  }
  return goal;
}

TEST_F(Traces, HaveTheSameLabelsAndActions) {
  const Json layouts = read(directory / "layouts.json").at(0);
  ASSERT_EQ(layouts.size(), 3);
  for (const auto& [domain, layout] : layouts.items()) {
    const TaskSpec spec = Task(find_task(domain + "/env1", get_data_directories())).spec();
    EXPECT_EQ(spec.observation.labels, layout.at("observation_labels").get<Strings>());
    EXPECT_EQ(spec.actions | std::views::transform(&Action::name) | std::ranges::to<Strings>(),
              layout.at("action_names").get<Strings>());
  }
}

void check_view(const TestEnvironment& environment, const Json& turn) {
  const auto beliefs = turn.at("belief").get<std::map<std::string, double>>();
  for (std::size_t entry = 0; entry < environment.observation.size(); ++entry) {
    const std::string& label = environment.spec.observation.labels[entry];
    const auto recorded = beliefs.find(label);
    ASSERT_NEAR(environment.observation[entry], recorded == beliefs.end() ? 0 : recorded->second, 1e-6) << label;
  }
  Strings allowed;
  for (const Action& action : environment.spec.actions) {
    if (environment.allows(action.name)) allowed.push_back(action.name);
  }
  ASSERT_EQ(allowed, turn.at("allowed").get<Strings>());
}

// A deterministic reply must have the recorded text. A stochastic one must equal the recorded act in some sample.
void check_reply(TestEnvironment& environment, const Task& task, const Json& turn) {
  const std::int32_t action =
      turn.contains("action") ? environment.action(turn["action"].get<std::string>()) : DG_ACTION_EXPERT;
  System system = environment.dialogue.system();
  const std::string first = environment.dialogue.reply(action);
  if (first == turn.at("reply").get<std::string>()) return;
  const Act recorded = parse_recorded_act(turn.at("reply"), task);
  bool varies = false;
  for (int trial = 0; trial < 100'000; ++trial) {
    Act reply;
    if (action == DG_ACTION_EXPERT) {
      system.execute_expert(reply);
    } else {
      system.execute(task.layout.actions()[static_cast<std::size_t>(action)], reply);
    }
    varies = varies || format_act(reply, task.domain.vocabulary) != first;
    if (varies && reply == recorded) return;
    if (!varies && trial == 100) break;
  }
  FAIL() << first << " for " << turn.at("reply").get<std::string>();
}

TEST_F(Traces, HaveTheSameBeliefsMasksAndReplies) {
  for_each_dialogue([](const Task& task, const Json& dialogue) {
    TestEnvironment environment(task);
    environment.dialogue.begin_replay(1);
    for (const Json& turn : dialogue.at("turns")) {
      std::vector<dg_hypothesis> nbest;
      for (const Json& entry : turn.at("nbest")) {
        nbest.push_back({entry[0].get_ref<const std::string&>().c_str(), entry[1]});
      }
      environment.dialogue.hear(turn.at("system").get<std::string>(), nbest, environment.view());
      ASSERT_NO_FATAL_FAILURE(check_view(environment, turn));
      ASSERT_NO_FATAL_FAILURE(check_reply(environment, task, turn));
      for (const char* key : {"user", "reply"})
        ASSERT_EQ(format_act(parse_recorded_act(turn.at(key), task), task.domain.vocabulary),
                  turn.at(key).get<std::string>());
    }
  });
}

TEST_F(Traces, HaveTheSameSuccess) {
  for_each_dialogue([](const Task& task, const Json& dialogue) {
    EXPECT_EQ(parse_recorded_goal(dialogue.at("goal_end"), task.domain).evaluate() == Goal::Result::satisfied,
              dialogue.at("success").get<bool>());
  });
}

bool are_equal_goals(const Goal& one, const Goal& other) {
  const auto has_same_answer = [&](SlotId slot) {
    return other.has_request(slot) && one.answer(slot) == other.answer(slot);
  };
  return std::ranges::equal(one.constraints(), other.constraints()) && one.patience == other.patience &&
         one.requests().size() == other.requests().size() && std::ranges::all_of(one.requests(), has_same_answer);
}

// A beam search over user states, with up to `target_hits` consistent samples per turn. Returns the first act that no
// state produces, or "" if the whole dialogue and its final goal are reachable.
std::string find_first_impossible_act(const Task& task, const Json& dialogue, const Goal& goal, int target_hits) {
  std::array<double, sizeof(UserModelParameters) / sizeof(double)> even{};
  even.fill(1.0 / 3);
  std::vector<User> states{User(task.domain)};
  states[0].reset(goal, std::bit_cast<UserModelParameters>(even));
  const Goal last = parse_recorded_goal(dialogue.at("goal_end"), task.domain);
  std::vector<Item> mentioned(last.constraints().begin(), last.constraints().end());
  for (const Json& turn : dialogue.at("turns")) mentioned.append_range(parse_recorded_act(turn.at("user"), task).items);
  // States are ranked by having no value that is never mentioned, then by sharing the final goal's first constraints.
  const auto progress = [&](const User& user) {
    std::size_t found = 0;
    for (const Item item : user.goal().constraints()) {
      if (found < last.constraints().size() && item == last.constraints()[found]) ++found;
    }
    const auto is_unmentioned = [&](Item item) {
      return item.value != dontcare && !item.negated && !std::ranges::contains(mentioned, item);
    };
    return std::pair(-std::ranges::count_if(user.goal().constraints(), is_unmentioned), found);
  };
  const int beam_width = std::min(target_hits / 4, 100);
  Random random(1);
  const auto advance = [&](const Act& system, auto is_consistent) {
    std::vector<User> next;
    for (int trial = 0, hits = 0; hits < target_hits && trial < std::min(2000 * target_hits, 1'000'000); ++trial) {
      User user = states[static_cast<std::size_t>(trial) % states.size()];
      user.respond(system, random);
      if (!is_consistent(user)) continue;
      ++hits;
      if (std::ranges::none_of(next, [&](const User& known) { return known.has_same_state(user); })) {
        next.push_back(user);
      }
    }
    std::ranges::stable_sort(next, std::greater{}, progress);
    states.assign(next.begin(), next.begin() + std::min<std::ptrdiff_t>(std::ssize(next), beam_width));
    return !states.empty();
  };

  const Json& turns = dialogue.at("turns");
  for (const Json& turn : turns) {
    const Act user_act = parse_recorded_act(turn.at("user"), task);
    const auto has_recorded_act = [&](const User& user) {
      return user.last_act().type == user_act.type && user.last_act().items == user_act.items;
    };
    if (!advance(parse_recorded_act(turn.at("system"), task), has_recorded_act)) {
      return turn.at("system").dump() + " " + turn.at("user").dump();
    }
  }
  if (turns.back().at("user") != "bye()" && turns.back().at("reply") != "bye()") {
    advance(parse_recorded_act(turns.back().at("reply"), task), [](const User&) { return true; });
  }
  return std::ranges::any_of(states, [&](const User& user) { return are_equal_goals(user.goal(), last); })
             ? ""
             : "the last goal";
}

TEST_F(Traces, AreReachableByTheUserModel) {
  for_each_dialogue([](const Task& task, const Json& dialogue) {
    // The recording sorts the requests, but their insertion order can matter.
    const Goal sorted = parse_recorded_goal(dialogue.at("goal_start"), task.domain);
    Goal reversed(task.domain);
    reversed.patience = sorted.patience;
    for (const Item item : sorted.constraints()) reversed.set_constraint(item.slot, item.value);
    for (const auto& [name, answer] : dialogue["goal_start"]["requests"].get<Json::object_t>() | std::views::reverse) {
      reversed.open_request(task.domain.vocabulary.find(name).value_or(no_slot));
    }
    std::string impossible;
    for (const int hits : {20, 500, 5000, 100'000}) {
      for (const Goal& goal : {sorted, reversed}) {
        impossible = find_first_impossible_act(task, dialogue, goal, hits);
        if (impossible.empty()) return;
      }
    }
    ADD_FAILURE() << impossible;
  });
}

}  // namespace
}  // namespace dialgym::slot_filling
