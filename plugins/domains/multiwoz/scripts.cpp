// What is made by simulating a script again: clean targets, nearest sets and transcripts.
#include <algorithm>

#include <nlohmann/json.hpp>

#include "dialogue/transcript_writer.hpp"
#include "multiwoz/environment.hpp"

namespace dialgym::multiwoz {
namespace {

using Json = nlohmann::ordered_json;

struct ScriptPlayer {
  ScriptPlayer(const Task& task, std::uint64_t seed)
      : environment(task), observation(task.task_spec.observation.width), mask(task.task_spec.actions.size()) {
    environment.reset(seed, {observation, mask});
  }

  Outcome step(const ActionView& action) { return environment.replay_action(action, {observation, mask}); }

  Environment environment;
  std::vector<float> observation;
  std::vector<std::uint8_t> mask;
};

bool is_index(const ActionView& action, std::int32_t index) {
  return std::holds_alternative<std::int32_t>(action) && std::get<std::int32_t>(action) == index;
}

std::string dump_goal(const ValueTable& values, std::span<const Subgoal> subgoals) {
  Json constraints = Json::array();
  Json failing_constraints = Json::array();
  Json requests = Json::object();
  Json booking = Json::object();
  for (const Subgoal& subgoal : subgoals) {
    const Domain domain = subgoal.domain;
    const auto add_constraints = [&](const SlotMap& source, Json& target) {
      for (const auto [slot, value] : source) {
        const bool is_bound = domain == Domain::train && ValueTable::is_time_bound(slot);
        const char* relation = !is_bound ? "=" : slot == Slot::leave_at ? ">=" : "<=";
        target.push_back(std::vector<std::string>{format_slot_name(domain, slot), relation, values.get_text(value)});
      }
    };
    add_constraints(subgoal.constraints, constraints);
    add_constraints(subgoal.failing_constraints, failing_constraints);
    for (const auto [slot, value] : subgoal.requests) {
      requests[format_slot_name(domain, slot)] =
          subgoal.open_requests.contains(slot) ? Json() : Json(values.get_text(value));
    }
    for (const auto [slot, value] : subgoal.booking) booking[format_slot_name(domain, slot)] = values.get_text(value);
  }
  Json goal;
  goal["constraints"] = std::move(constraints);
  goal["failing_constraints"] = std::move(failing_constraints);
  goal["requests"] = std::move(requests);
  goal["booking"] = std::move(booking);
  return goal.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

void write_clean_targets(const Task& task, Script script, std::span<float> targets) {
  ScriptPlayer player(task, script.seed);
  const Dialogue& dialogue = player.environment.get_dialogue();
  Tracker tracker(*task.model);
  std::vector<float> beliefs(dialogue.get_beliefs().size());
  if (task.channel) task.channel->reset_beliefs(beliefs);
  auto output = targets.begin();
  for (bool is_new_turn = true; const ActionView action : PackedActions{script.actions}) {
    const Items reply = dialogue.get_user().get_reply();
    if (!task.channel) {
      tracker = dialogue.get_tracker();
    } else if (is_new_turn && !dialogue.is_done()) {
      const dialogue::Hypothesis true_hypothesis{task.channel->convert_turn(reply)};
      tracker.track_system_turn(dialogue.get_read_turn());
      task.channel->track_hypotheses(reply.front().domain, {&true_hypothesis, 1}, beliefs, tracker);
    }
    output = std::ranges::copy(beliefs, std::ranges::copy(tracker.get_state(), output).out).out;
    player.step(action);
    is_new_turn = !is_index(action, DG_ACTION_WASTE);
  }
}

void write_nearest_sets(const Task& task, Script script, std::uint8_t* flags) {
  ScriptPlayer player(task, script.seed);
  const std::int32_t reqmore = task.model->system_tuples.find(Intent::reqmore, Domain::general, Slot::none);
  for (const ActionView action : PackedActions{script.actions}) {
    const std::vector<std::uint8_t> mask = player.mask;
    const std::span step_flags(std::exchange(flags, flags + mask.size()), mask.size());
    player.step(action);
    if (is_index(action, DG_ACTION_WASTE)) continue;
    for (const std::int32_t member : player.environment.find_nearest_set()) {
      step_flags[static_cast<std::size_t>(member)] = mask[static_cast<std::size_t>(member)];
    }
    if (!std::ranges::contains(step_flags, 1)) step_flags[static_cast<std::size_t>(reqmore)] = 1;
  }
}

std::string make_transcript(const Task& task, Script script, bool reveal_hidden) {
  const ValueTable& values = task.model->values;
  ScriptPlayer player(task, script.seed);
  const Dialogue& dialogue = player.environment.get_dialogue();
  const std::string initial_goal = dump_goal(values, dialogue.get_user().get_subgoals());
  dialogue::TranscriptWriter writer(task.task_spec, reveal_hidden);
  // Records the state in which the system decides.
  const auto write_turn = [&] {
    writer.begin_turn(format_act(values, convert_turn(dialogue.get_read_turn())),
                      format_act(values, convert_turn(dialogue.get_user().get_reply())));
    for (const ScoredAct& act : player.environment.list_hypotheses()) {
      writer.add_hypothesis(format_act(values, act), act.score);
    }
    writer.write_view(player.observation, player.mask);
  };

  write_turn();
  for (const ActionView action : PackedActions{script.actions}) {
    const Outcome outcome = player.step(action);
    const std::string reply = format_act(values, convert_turn(dialogue.get_system_turn()));
    if (writer.record_decision(action, outcome, reply)) write_turn();
  }
  return writer.finish(initial_goal, dump_goal(values, dialogue.get_user().get_subgoals()),
                       static_cast<int>(dialogue.get_step_count()));
}

}  // namespace dialgym::multiwoz
