#include "multiwoz/environment.hpp"

#include <algorithm>

#include <dialgym/error.hpp>

#include "dialogue/probabilities.hpp"

namespace dialgym::multiwoz {

void Environment::reset(std::uint64_t seed, View view) {
  dialogue_.reset(seed);
  write_view(view);
}

Outcome Environment::step(std::int32_t action, View view) {
  if (action == DG_ACTION_WASTE) return finish_step(dialogue_.waste_step(), view);
  dialogue_.set_actions(get_members(action), get_decision_tracker());
  return finish_step(dialogue_.finish_step(), view);
}

Outcome Environment::step_set(ActionSet indexes, View view, std::int32_t& nearest_action) {
  dialogue_.set_actions(indexes, get_decision_tracker());
  const Outcome outcome = finish_step(dialogue_.finish_step(), view);
  nearest_action = indexes.empty() ? find_nearest_action() : indexes.front();
  return outcome;
}

Outcome Environment::expert_step(View view, std::int32_t& nearest_action) {
  dialogue_.set_expert_turn();
  const Outcome outcome = finish_step(dialogue_.finish_step(), view);
  nearest_action = find_nearest_action();
  return outcome;
}

Outcome Environment::step_act(std::string_view act, View view, std::int32_t& nearest_action) {
  dialogue_.set_turn(parse_system_turn(*task_, act));
  const Outcome outcome = finish_step(dialogue_.finish_step(), view);
  nearest_action = find_nearest_action();
  return outcome;
}

Outcome Environment::replay_action(const ActionView& action, View view) {
  if (dialogue_.is_done())
    throw BadInput("the dialogue ended after {} turns, but has more actions", dialogue_.get_step_count());
  const auto require_in_range = [&](std::int32_t index) {
    if (index < 0 || std::cmp_greater_equal(index, view.mask.size())) {
      throw BadInput("action index {} is out of range 0..{} of the task {}", index, view.mask.size() - 1,
                     task_->task_spec.id);
    }
  };
  std::int32_t nearest_action = DG_NONE;
  if (const auto* act = std::get_if<std::string_view>(&action)) return step_act(*act, view, nearest_action);
  if (const auto* indexes = std::get_if<ActionSet>(&action)) {
    if (!task_->task_spec.is_multi_binary ||
        std::ranges::adjacent_find(*indexes, std::greater_equal()) != indexes->end()) {
      throw BadInput("a set of actions needs the multi-binary action space, and indexes in ascending order");
    }
    std::ranges::for_each(*indexes, require_in_range);
    return step_set(*indexes, view, nearest_action);
  }
  const std::int32_t index = std::get<std::int32_t>(action);
  if (index == DG_ACTION_EXPERT) return expert_step(view, nearest_action);
  if (index != DG_ACTION_WASTE) require_in_range(index);
  return step(index, view);
}

std::span<const dg_dialogue_metric> Environment::read_metrics() {
  const Verdicts& verdicts = dialogue_.get_verdicts();
  const auto make_rate = [](const char* name, std::optional<double> rate) {
    return dg_dialogue_metric{name, rate.value_or(0), rate ? 1.0 : 0.0};
  };
  const auto turn_count = static_cast<double>(dialogue_.get_system_turn_count());
  const auto item_count = static_cast<double>(dialogue_.get_system_item_count());
  metrics_ = {make_rate("complete", verdicts.is_complete ? 1 : 0),
              make_rate("inform_f1", verdicts.inform_f1),
              make_rate("book_rate", verdicts.book_rate),
              {"items_per_turn", item_count / std::max(turn_count, 1.0), turn_count}};
  return metrics_;
}

void Environment::set_belief(View view) {
  const Channel& channel = *task_->channel;
  Tracker& tracker = supplied_tracker_.emplace(dialogue_.get_tracker());
  std::ranges::copy(view.observation.first(user_tuple_count), tracker.get_user_entries().begin());
  dialogue::clamp_probabilities(tracker.get_user_entries());
  const std::span<float> beliefs = view.observation.subspan(state_width);
  for (const Domain domain : task_domains) {
    for (const ChannelSlot& slot : channel.get_belief_slots(domain)) {
      dialogue::normalize_distribution(slot.get_distribution(beliefs), 0);
    }
    channel.summarize_beliefs(domain, beliefs, tracker);
  }
  std::ranges::copy(tracker.get_state(), view.observation.begin());
  write_mask(tracker, view.mask);
}

std::string Environment::resolve_action(std::int32_t action) {
  const Tracker& tracker = get_decision_tracker();
  const Turn turn = action == DG_ACTION_EXPERT
                        ? dialogue_.preview_actions(choose_strict_expert_actions(*task_->model, tracker), tracker)
                        : dialogue_.preview_actions(get_members(action), tracker);
  return format_act(task_->model->values, convert_turn(turn));
}

// The result may refer to `action`.
ActionSet Environment::get_members(const std::int32_t& action) const {
  if (task_->task_spec.is_multi_binary) return {&action, 1};
  return task_->composite.get_members(static_cast<std::size_t>(action));
}

// Lexicalisation gives a nooffer or a nobook its slot, so the action of either has none.
ActionList Environment::find_nearest_set() const {
  const TupleVocabulary& tuples = task_->model->system_tuples;
  Turn turn;
  for (Item item : dialogue_.get_read_turn()) {
    if (item.intent == Intent::nooffer || item.intent == Intent::nobook) item.slot = Slot::none;
    turn.push_back(item);
  }
  std::array<float, system_tuple_count> entries{};
  tuples.vectorize(turn, entries);
  ActionList indexes;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (entries[index] != 0) indexes.push_back(static_cast<std::int32_t>(index));
  }
  return indexes;
}

// On the multi-binary action space it is the turn's first tuple.
std::int32_t Environment::find_nearest_action() const {
  const ActionList indexes = find_nearest_set();
  if (!task_->task_spec.is_multi_binary) return std::max(task_->composite.find_nearest(indexes), 0);
  return indexes.empty() ? task_->model->system_tuples.find(Intent::reqmore, Domain::general, Slot::none)
                         : indexes.front();
}

Outcome Environment::finish_step(float reward, View view) {
  write_view(view);
  if (!dialogue_.is_done()) return {reward};
  const std::optional<Failure> failure = dialogue_.get_verdicts().failure;
  return {reward, true, !failure, failure ? std::to_underlying(*failure) : std::int32_t{DG_NONE}};
}

// Starts a turn: what was supplied for the last one, or read from it, no longer holds.
void Environment::write_view(View view) {
  supplied_tracker_.reset();
  turn_acts_.acts.clear();
  const auto end = std::ranges::copy(dialogue_.get_tracker().get_state(), view.observation.begin()).out;
  std::ranges::copy(dialogue_.get_beliefs(), end);
  write_mask(dialogue_.get_tracker(), view.mask);
}

void Environment::write_mask(const Tracker& tracker, std::span<std::uint8_t> mask) const {
  if (!task_->options.has_masks) {
    std::ranges::fill(mask, 1);
  } else if (task_->task_spec.is_multi_binary) {
    std::ranges::copy(tracker.get_mask(), mask.begin());
  } else {
    for (std::size_t action = 0; action < mask.size(); ++action) {
      mask[action] = 1;
      for (const std::int32_t index : task_->composite.get_members(action)) {
        mask[action] &= tracker.get_mask()[static_cast<std::size_t>(index)];
      }
    }
  }
}

}  // namespace dialgym::multiwoz
