#include "terminal.hpp"

#include <array>
#include <iostream>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "live_dialogue.hpp"
#include "platform/console/console.hpp"
#include "platform/console/goal_text.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/support/text.hpp"
#include "typed_nbest.hpp"

namespace dialgym::host {
namespace {

// Prompts until `handle_line` does not throw BadInput. False on `quit` or at the end of the input.
// `help [TOPIC]` calls print_help(TOPIC).
bool prompt_until_valid(std::string_view prompt, const auto& handle_line, const auto& print_help) {
  for (std::string line;;) {
    print_text("{}> ", prompt);
    std::fflush(stdout);
    if (!std::getline(std::cin, line)) break;
    boost::trim(line);
    if (boost::iequals(line, "quit")) break;
    try {
      if (line.empty()) continue;
      if (boost::iequals(line, "help") || boost::istarts_with(line, "help ")) {
        print_help(boost::trim_copy(line.substr(4)));
        continue;
      }
      handle_line(line);
      return true;
    } catch (const BadInput& error) {
      print_line("  {}", error.what());
    }
  }
  print_line("");
  return false;
}

void print_belief(const Environment& environment) {
  const Layout& layout = environment.task().spec().observation;
  if (layout.labels.empty()) return;
  std::string beliefs;
  for (const Group& group : layout.groups) {
    for (std::int32_t entry = group.first; entry < group.first + group.count; ++entry) {
      const auto index = static_cast<std::size_t>(entry);
      if (group.kind == DG_GROUP_VALUES && entry != group.none_entry && environment.observation()[index] >= 0.05F) {
        beliefs += format_text("  {} {:.2f}", layout.labels[index], environment.observation()[index]);
      }
    }
  }
  if (!beliefs.empty()) print_line("belief:{}", beliefs);
}

void print_turn(const Environment& environment) {
  const Task& task = environment.task();
  const Json turn = parse_json(task.transcript(environment.script(), false), "the transcript").at("turns").back();
  print_line("\nsystem:  {}", turn.at("system").get<std::string>());
  for (const Json& hypothesis : turn.at("nbest")) {
    print_line("heard:   {} {:.2f}", hypothesis.at(0).get<std::string>(), hypothesis.at(1).get<double>());
  }
  print_belief(environment);
  print_text("allowed:");
  for (std::size_t action = 0; action < environment.mask().size(); ++action) {
    if (environment.mask()[action] != 0) print_text(" {}:{}", action, task.spec().actions[action].name);
  }
  print_line("");
}

void print_action_help(const TaskSpec& spec) {
  print_line("Type the name or the number of an allowed action, or quit. The task's actions are:");
  for (std::size_t action = 0; action < spec.actions.size(); ++action) {
    print_line("  {}: {}", action, spec.actions[action].name);
  }
}

void print_act_help(const LiveDialogue& dialogue, const std::string& slot) {
  if (slot.empty()) {
    print_line("Type one act, or an n-best list with confidence scores: ACT 0.7; ACT 0.2");
    print_line("`help SLOT` lists all values of a slot, and `quit` ends the dialogue.");
  }
  print_text("{}", dialogue.get_help(slot));
}

// A line of which nothing is usable is probably a typing error, so it costs no turn.
void respond_to_line(LiveDialogue& dialogue, const std::string& line) {
  const std::vector<TypedHypothesis> typed = parse_typed_nbest(line);
  std::vector<dg_hypothesis> nbest;
  nbest.reserve(typed.size());
  for (const auto& [act, score] : typed) nbest.push_back({act.c_str(), score});
  for (const IgnoredInput& ignored : dialogue.respond(nbest, true)) {
    print_line("ignored: {}: {}", ignored.text, ignored.reason);
  }
}

}  // namespace

void play_as_system(Environment& environment, std::uint64_t seed) {
  const Task& task = environment.task();
  print_line("You are the system. Type an action's name or number, help, or quit.");
  environment.reset(get_dialogue_seed(seed, Split::training, 0));
  const auto step = [&](const std::string& line) {
    const auto number = parse_number<std::int32_t>(line);
    const std::int32_t action = number ? *number : find_action(task.spec(), line);
    if (action < 0 || action >= std::ssize(task.spec().actions)) {
      throw BadInput("action index {} is out of range 0..{}", action, task.spec().actions.size() - 1);
    }
    if (!environment.accepts(action)) throw BadInput("the mask forbids {} at this turn", line);
    environment.step(action);
  };
  while (environment.running()) {
    print_turn(environment);
    if (!prompt_until_valid("action", step, [&](const std::string& /*topic*/) { print_action_help(task.spec()); }))
      return;
  }
  const DialogueRecord& record = environment.record();
  const Json transcript = parse_json(task.transcript(environment.script(), true), "the transcript");
  print_line("\n{}, reward {} in {} turns", record.success ? "success" : "failure", record.reward,
             record.actions.size());
  if (record.failure_cause != DG_NONE) {
    print_line("cause: {}", task.spec().failure_causes[static_cast<std::size_t>(record.failure_cause)]);
  }
  if (transcript.contains("goal_end")) print_line("goal: {}", format_goal(transcript["goal_end"]));
}

void play_as_user(std::shared_ptr<const DialogueSystem> system) {
  constexpr std::array end_descriptions{"", "you said bye", "the system said bye", "it reached the turn limit"};
  LiveDialogue dialogue(std::move(system), 0);
  print_line("You are the user. Type an act, or several with scores: ACT 0.7; ACT 0.2. Or type help, or quit.");
  print_line("\nsystem: {}", dialogue.system_act());
  while (dialogue.end_reason() == DG_END_NONE) {
    if (!prompt_until_valid(
            "you", [&](const std::string& line) { respond_to_line(dialogue, line); },
            [&](const std::string& slot) { print_act_help(dialogue, slot); })) {
      return;
    }
    if (dialogue.end_reason() == DG_END_USER_BYE) break;
    print_belief(dialogue.environment());
    print_line("\nsystem: {}", dialogue.system_act());
  }
  print_line("\nThe dialogue is over: {}.", end_descriptions.at(static_cast<std::size_t>(dialogue.end_reason())));
}

}  // namespace dialgym::host
