// The replay and live extensions: the system side of the pipeline, fed with acts from a recording or a recogniser.
#include <algorithm>
#include <stdexcept>

#include <dialgym/error.hpp>

#include "dialogue/nbest_input.hpp"
#include "dialogue/turn_pipeline.hpp"

namespace dialgym::dialogue {
namespace {

// The user has ended the dialogue if the probability of bye is above this.
constexpr double bye_threshold = 0.5;

double get_bye_probability(std::span<const Hypothesis> nbest) {
  double probability = 0;
  for (const auto& [act, score] : nbest) probability += act.type == ActType::bye ? score : 0;
  return probability;
}

std::string describe_values(const SlotVocabulary& slot, std::size_t max_values) {
  if (!slot.is_informable()) return format_text("  {}: can only be requested\n", slot.name());
  std::string text = format_text("  {}: {}", slot.name(), slot.text(dontcare));
  for (Value value = 1; slot.is_tracked(value) && value <= max_values; ++value) text += ", " + slot.text(value);
  if (slot.listed_count() > max_values) text += format_text(", and {} more", slot.listed_count() - max_values);
  return text + '\n';
}

}  // namespace

void TurnPipeline::begin_replay(std::uint64_t seed) {
  reset_system(seed);
  is_done_ = is_replay_ = true;
  has_supplied_belief_ = false;
  end_reason_ = DG_END_NONE;
  turn_count_ = -1;  // The first call of hear precedes the first decision.
  get_buffers().replayed_nbest.clear();
  last_index_ = prompt_index_;
  system_acts_[prompt_index_].set(opening_act_type);
}

void TurnPipeline::hear(std::string_view system_act, std::span<const dg_hypothesis> nbest, View view) {
  if (!is_replay_) throw std::logic_error("no replay is in progress");
  // Parsing comes first, so that bad input changes no state.
  const Act act = system_act.empty() ? Act{opening_act_type} : parse_system_act(system_act);
  get_buffers().replayed_nbest =
      parse_recorded_nbest(nbest, [&](std::string_view text) { return parse_user_act(text); });
  system_acts_[last_index_] = act;
  track_replayed_turn(view);
}

std::string TurnPipeline::reply(std::int32_t action) {
  if (!is_replay_) throw std::logic_error("no replay is in progress");
  validate_action(action);
  make_system_act(action, next_system_act());
  return format(next_system_act());
}

void TurnPipeline::begin_live(std::uint64_t seed) { begin_replay(seed_random_streams(seed)); }

void TurnPipeline::hear_live(std::span<const dg_hypothesis> nbest, bool require_usable, dg_ignored_sink ignored,
                             View view) {
  if (!is_replay_ || end_reason_ != DG_END_NONE) throw std::logic_error("no live dialogue is in progress");
  get_buffers().replayed_nbest = parse_live_nbest(
      nbest, [&](std::string_view text) { return parse_user_act(text); }, *config_.vocabulary, require_usable, ignored);
  track_replayed_turn(view);
}

std::string TurnPipeline::read_reply(dg_end_reason& end_reason) const {
  end_reason = end_reason_;
  return format(last_system_act());
}

std::string TurnPipeline::get_help(std::string_view slot) const {
  constexpr std::size_t max_values = 6;
  const Vocabulary& vocabulary = *config_.vocabulary;
  if (!slot.empty()) return describe_values(vocabulary.slots[parse_slot(slot, vocabulary)], unknown_value);
  std::string text = "Acts, such as inform(SLOT=VALUE,SLOT=VALUE), request(SLOT) or bye():\n ";
  for (const std::string_view type : std::span(type_names).first(user_type_count)) text.append(" ").append(type);
  text += "\nSlots and values:\n";
  for (const SlotVocabulary& values : std::span(vocabulary.slots).first(config_.spec->slots.size())) {
    text += describe_values(values, max_values);
  }
  return text;
}

void TurnPipeline::track_replayed_turn(View view) {
  prompt_index_ = last_index_;
  is_done_ = has_supplied_belief_ = false;
  end_reason_ = DG_END_NONE;
  turn_count_ = std::min(turn_count_ + 1, config_.spec->max_turns);
  track_turn(prompt(), get_buffers().replayed_nbest);
  write_view(view);
}

// The next hear counts the turn. None follows a wasted decision, so that is counted here.
Outcome TurnPipeline::finish_replayed_turn(bool has_system_act) {
  if (has_system_act) last_index_ = 1 - prompt_index_;
  if (get_bye_probability(get_buffers().replayed_nbest) > bye_threshold) {
    end_reason_ = DG_END_USER_BYE;
  } else if (has_system_act && last_system_act().type == ActType::bye) {
    end_reason_ = DG_END_SYSTEM_BYE;
  } else if (turn_count_ + 1 >= config_.spec->max_turns) {
    end_reason_ = DG_END_TURN_LIMIT;
  }
  if (!has_system_act) ++turn_count_;
  is_done_ = has_system_act || end_reason_ != DG_END_NONE;
  return {.done = end_reason_ != DG_END_NONE};
}

}  // namespace dialgym::dialogue
