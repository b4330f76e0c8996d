#include "dialogue/turn_pipeline.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <dialgym/error.hpp>

namespace dialgym::dialogue {
namespace {

constexpr float turn_reward = -1;

}  // namespace

void TurnPipeline::reset(std::uint64_t seed, View view) {
  start_dialogue(seed);
  write_view(view);
}

Outcome TurnPipeline::step(std::int32_t action, View view) {
  has_supplied_belief_ = false;
  if (action != DG_ACTION_WASTE) make_system_act(action, next_system_act());
  const Outcome outcome = finish_turn(action != DG_ACTION_WASTE);
  write_view(view);
  return outcome;
}

Outcome TurnPipeline::expert_step(View view, std::int32_t& nearest_action) {
  has_supplied_belief_ = false;
  nearest_action = execute_expert(next_system_act());
  const Outcome outcome = finish_turn(true);
  write_view(view);
  return outcome;
}

// With separate random streams, a seed gives the same goal whatever the channel and the system do.
std::uint64_t TurnPipeline::seed_random_streams(std::uint64_t seed) {
  Random seeds(seed);
  user_random_ = Random(seeds());
  channel_random_ = Random(seeds());
  return seeds();
}

void TurnPipeline::start_dialogue(std::uint64_t seed) {
  reset_system(seed_random_streams(seed));
  turn_count_ = 0;
  is_done_ = is_replay_ = has_supplied_belief_ = false;
  for (Act& act : system_acts_) act.items.reset();
  next_system_act().set(opening_act_type);
  reset_user(seed, next_system_act(), user_random_);
  transmit_user_act();
}

Outcome TurnPipeline::step_checked(const ActionView& action) {
  if (is_done_) throw BadInput("the dialogue ended after {} turns, but has more actions", turn_count_);
  has_supplied_belief_ = false;
  if (const auto* index = std::get_if<std::int32_t>(&action)) {
    if (*index == DG_ACTION_WASTE) return finish_turn(false);
    validate_action(*index);
    make_system_act(*index, next_system_act());
  } else if (const auto* text = std::get_if<std::string_view>(&action)) {
    next_system_act() = parse_valid_act(*text);
  } else {
    throw BadInput("{} takes one action at each step, not a set", config_.spec->id);
  }
  return finish_turn(true);
}

void TurnPipeline::validate_action(std::int32_t action) const {
  if (action == DG_ACTION_EXPERT) return;
  const std::vector<Action>& actions = config_.spec->actions;
  const auto index = static_cast<std::size_t>(action);
  if (index >= actions.size()) {
    throw BadInput("action index {} is out of range 0..{} of the task {}", action, actions.size() - 1,
                   config_.spec->id);
  }
  if (!is_action_allowed(index)) throw BadInput("the mask forbids the action {} in this state", actions[index].name);
}

void TurnPipeline::make_system_act(std::int32_t action, Act& act) {
  if (action == DG_ACTION_EXPERT) {
    execute_expert(act);
    return;
  }
  const auto index = static_cast<std::size_t>(action);
  if (index >= config_.spec->actions.size()) throw std::out_of_range("the action index is out of range");
  execute_action(index, act);
}

Outcome TurnPipeline::finish_turn(bool has_system_act) {
  if (is_done_) throw std::logic_error("no dialogue is in progress");
  if (is_replay_) return finish_replayed_turn(has_system_act);
  const bool is_at_limit = ++turn_count_ == config_.spec->max_turns;
  const bool is_user_bye = user_act().type == ActType::bye;
  const bool is_system_bye = has_system_act && next_system_act().type == ActType::bye;
  if (has_system_act) last_index_ = 1 - prompt_index_;
  // After either side's bye, the user receives no further act.
  if (has_system_act && !is_user_bye && !is_system_bye) {
    const bool is_transmitted = !is_at_limit || config_.tracks_final_response;
    if (!is_transmitted) store_nbest();
    respond_to(next_system_act(), user_random_);
    if (is_transmitted) transmit_user_act();
  }

  is_done_ = is_user_bye || is_system_bye || is_at_limit;
  if (!is_done_) return {turn_reward};
  using enum Termination;
  Outcome outcome = evaluate_dialogue(is_user_bye ? user_bye : is_system_bye ? system_bye : turn_limit);
  outcome.reward += turn_reward;
  outcome.done = true;
  return outcome;
}

void TurnPipeline::transmit_user_act() {
  last_index_ = prompt_index_ = 1 - prompt_index_;
  thread_local NBest unstored_nbest;
  is_nbest_stored_ = is_nbest_read_;
  nbest_random_ = channel_random_;
  NBest& nbest = is_nbest_stored_ ? get_buffers().nbest : unstored_nbest;
  config_.channel->transmit(user_act(), nbest, channel_random_);
  track_turn(prompt(), nbest.view());
}

// Needs the user's act that was transmitted last.
void TurnPipeline::store_nbest() {
  if (!std::exchange(is_nbest_stored_, true)) config_.channel->transmit(user_act(), get_buffers().nbest, nbest_random_);
}

std::span<const Hypothesis> TurnPipeline::hypotheses() {
  if (is_replay_) return get_buffers().replayed_nbest;
  is_nbest_read_ = true;
  store_nbest();
  return get_buffers().nbest.view();
}

std::span<const dg_heard_item> TurnPipeline::heard() {
  std::vector<dg_heard_item>& heard_items = get_buffers().heard_items;
  heard_items.clear();
  const std::size_t slot_count = config_.spec->slots.size();
  const auto add_act = [&](const Act& act, std::int32_t rank, double score) {
    dg_heard_item row{.rank = rank, .slot = DG_NONE, .entry = DG_NONE, .score = static_cast<float>(score)};
    std::ranges::copy(config_.act_type_names[std::to_underlying(act.type)], row.type);
    if (act.items.empty()) heard_items.push_back(row);
    for (const Item item : act.items) {
      const bool is_in_spec = item.slot < slot_count;
      row.slot = is_in_spec ? item.slot : std::int32_t{DG_NONE};
      row.entry = find_observation_entry(item);
      // A row with a value and no slot means the slotless dontcare, so slots outside the spec report no value.
      row.has_value = item.has_value() && (is_in_spec || item.slot == no_slot);
      row.negated = item.negated;
      heard_items.push_back(row);
    }
  };
  add_act(prompt(), DG_NONE, 1);
  for (std::int32_t rank = 0; const auto& [act, score] : hypotheses()) add_act(act, rank++, score);
  return heard_items;
}

}  // namespace dialgym::dialogue
