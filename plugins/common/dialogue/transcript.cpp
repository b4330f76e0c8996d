// The transcript extension: simulates a script again, and records it as JSON.
#include <variant>

#include <nlohmann/json.hpp>

#include "dialogue/transcript_writer.hpp"
#include "dialogue/turn_pipeline.hpp"

namespace dialgym::dialogue {
namespace {

using Json = nlohmann::ordered_json;

std::string dump_goal(const GoalDescription& goal) {
  struct Converter {
    Json operator()(const GoalField::Map& map) const {
      Json object = Json::object();
      for (const auto& [key, value] : map) object[key] = value ? Json(*value) : Json();
      return object;
    }
    Json operator()(int number) const { return number; }
    Json operator()(const std::string& text) const { return text; }
    Json operator()(const GoalField::List& list) const { return list; }
    Json operator()(const GoalField::Table& table) const { return table; }
  };
  Json object = Json::object();
  for (const auto& [key, value] : goal) object[key] = std::visit(Converter{}, value);
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string TurnPipeline::make_transcript(Script script, bool reveal_hidden) {
  const TaskSpec& spec = *config_.spec;
  std::vector<float> observation(spec.observation.width);
  std::vector<std::uint8_t> mask(spec.actions.size());
  TranscriptWriter writer(spec, reveal_hidden);
  // Records the state in which the system decides.
  const auto write_turn = [&] {
    writer.begin_turn(format(prompt()), format(user_act()));
    for (const auto& [act, score] : hypotheses()) writer.add_hypothesis(format(act), score);
    write_view({observation, mask});
    writer.write_view(observation, mask);
  };

  start_dialogue(script.seed);
  write_turn();
  for (const ActionView action : PackedActions{script.actions}) {
    const Outcome outcome = step_checked(action);
    if (writer.record_decision(action, outcome, format(last_system_act()))) write_turn();
  }
  return writer.finish(dump_goal(describe_goal(GoalStage::initial)), dump_goal(describe_goal(GoalStage::current)),
                       turn_count_);
}

}  // namespace dialgym::dialogue
