// The acts and belief input extensions.
#include <algorithm>
#include <stdexcept>

#include <dialgym/error.hpp>

#include "dialogue/turn_pipeline.hpp"

namespace dialgym::dialogue {
namespace {

// Removes the repeats of items, or else the last item.
void shorten_act(Act& act) {
  Act shortened{act.type};
  for (const Item item : act.items) {
    if (!std::ranges::contains(shortened.items, item)) shortened.items.push_back(item);
  }
  if (shortened.items.size() == act.items.size()) shortened.items.pop_back();
  act = shortened;
}

}  // namespace

Act TurnPipeline::parse_valid_act(std::string_view text) const {
  Act act = parse_act(text, *config_.vocabulary, config_.act_type_names);
  try {
    check_act(act);
  } catch (const BadInput& error) {
    throw BadInput("invalid act '{}': {}", truncate_text(text), error.what());
  }
  return act;
}

Outcome TurnPipeline::step_act(std::string_view text, View view, std::int32_t& nearest_action) {
  if (is_done_) throw std::logic_error("no dialogue is in progress");
  next_system_act() = parse_valid_act(text);
  has_supplied_belief_ = false;
  nearest_action = find_nearest_action(next_system_act());
  const Outcome outcome = finish_turn(true);
  write_view(view);
  return outcome;
}

dg_turn_acts TurnPipeline::read_turn_acts() {
  const Act& system_act = is_done_ && !is_replay_ ? last_system_act() : prompt();
  return get_buffers().turn_acts.convert_acts(system_act, hypotheses(), *config_.vocabulary, config_.act_type_names);
}

void TurnPipeline::set_belief(View view) {
  has_supplied_belief_ = true;
  apply_belief(view);
}

std::string TurnPipeline::resolve_action(std::int32_t action) {
  if (!has_supplied_belief_) throw std::logic_error("resolve_action needs a call of set_belief in the same turn");
  validate_action(action);
  Act act;
  make_system_act(action, act);
  // Only very long cells, or hundreds of rows with the same name, exceed the limit.
  std::string text = format(act);
  for (; text.size() > DG_MAX_ACT_BYTES; text = format(act)) shorten_act(act);
  return text;
}

}  // namespace dialgym::dialogue
