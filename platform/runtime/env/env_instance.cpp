#include "env_instance.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include <dialgym/abi/tracking.h>
#include <dialgym/bytes.hpp>

namespace dialgym::host {

EnvInstance::EnvInstance(const Task& task)
    : task_(&task),
      functions_(&task.plugin().functions<dg_domain_functions>()),
      expert_(task.extension<dg_expert_functions>(DG_EXTENSION_EXPERT)),
      heard_(task.extension<dg_heard_functions>(DG_EXTENSION_HEARD)),
      acts_(task.extension<dg_acts_functions>(DG_EXTENSION_ACTS)),
      metrics_(task.extension<dg_dialogue_metrics_functions>(DG_EXTENSION_DIALOGUE_METRICS)),
      wastes_masked_(task.options().text("on_masked") == "waste"),
      handle_(nullptr, functions_->destroy_env),
      mask_(task.spec().actions.size()) {
  dg_env* env = nullptr;
  task.plugin().call(functions_->create_env, task.handle(), &env);
  handle_.reset(env);
}

void EnvInstance::begin_dialogue(std::uint64_t seed) {
  seed_ = seed;
  executed_actions_.clear();
  tracked_actions_.clear();
  record_.actions.clear();
  record_.metrics.clear();
  record_ = {.actions = std::move(record_.actions), .metrics = std::move(record_.metrics)};
  previous_action_ = DG_NONE;
  running_ = true;
  has_supplied_belief_ = false;
}

void EnvInstance::reset(std::uint64_t seed, View view) {
  begin_dialogue(seed);
  task_->plugin().call(functions_->reset, handle_.get(), seed, dg_view{view.observation.data(), mask_.data()});
  finish_view(view);
}

bool EnvInstance::accepts(std::int32_t index) const {
  return index >= 0 && std::cmp_less(index, mask_.size()) &&
         (wastes_masked_ || mask_[static_cast<std::size_t>(index)] != 0);
}

std::optional<std::string> EnvInstance::find_action_error(const ActionView& action) const {
  const TaskSpec& spec = task_->spec();
  const auto describe_index = [&](std::int32_t index) {
    if (index < 0 || std::cmp_greater_equal(index, mask_.size())) {
      return format_text("action index {} is out of range 0..{}", index, mask_.size() - 1);
    }
    return format_text("action {} is forbidden by the mask, and on_masked is error",
                       spec.actions[static_cast<std::size_t>(index)].name);
  };
  if (!running_) return "the dialogue has ended; reset the environment";
  if (const auto* index = std::get_if<std::int32_t>(&action)) {
    if (accepts(*index) || (*index == DG_ACTION_EXPERT && expert_ != nullptr)) return std::nullopt;
    return describe_index(*index);
  }
  if (const auto* indexes = std::get_if<ActionSet>(&action)) {
    if (!spec.is_multi_binary) return format_text("{} takes one action at each step, not a set", spec.id);
    for (const std::int32_t index : *indexes) {
      if (!accepts(index)) return describe_index(index);
    }
    if (std::ranges::adjacent_find(*indexes, std::greater_equal()) == indexes->end()) return std::nullopt;
    return "the indexes of a set of actions must be distinct and in ascending order";
  }
  if (acts_ == nullptr) return format_text("{} takes no full acts", spec.id);
  return wastes_masked_ ? std::nullopt : find_act_error(std::get<std::string_view>(action));
}

std::optional<std::string> EnvInstance::find_act_error(std::string_view act) const {
  if (act.size() > DG_MAX_ACT_BYTES) {
    return format_text("the act has {} bytes; the limit is {}", act.size(), std::size_t{DG_MAX_ACT_BYTES});
  }
  return task_->plugin().try_call(acts_->validate, handle_.get(), act.data(), act.size());
}

dg_outcome EnvInstance::waste_turn(dg_view output) {
  dg_outcome outcome{};
  task_->plugin().call(functions_->step, handle_.get(), std::int32_t{DG_ACTION_WASTE}, output, &outcome);
  executed_actions_.push_back(std::int32_t{DG_ACTION_WASTE});
  ++record_.masked_count;
  return outcome;
}

dg_outcome EnvInstance::step_index(std::int32_t index, dg_view output) {
  const bool is_masked = index != DG_ACTION_EXPERT && mask_[static_cast<std::size_t>(index)] == 0;
  if (has_supplied_belief_) return step_act(is_masked ? std::string() : resolve_action(index), output);
  dg_outcome outcome{};
  if (index == DG_ACTION_EXPERT) {
    task_->plugin().call(expert_->step, handle_.get(), output, &outcome, &previous_action_);
  } else {
    previous_action_ = index;
    if (!is_masked) task_->plugin().call(functions_->step, handle_.get(), index, output, &outcome);
  }
  record_.actions.push_back(index);
  if (is_masked) return waste_turn(output);
  executed_actions_.push_back(index);
  return outcome;
}

dg_outcome EnvInstance::step_set(ActionSet indexes, dg_view output) {
  if (!has_supplied_belief_) record_.actions.push_back(indexes);
  const auto is_masked = [&](std::int32_t index) { return mask_[static_cast<std::size_t>(index)] == 0; };
  std::vector<std::int32_t> allowed;
  if (std::ranges::any_of(indexes, is_masked)) {
    std::ranges::remove_copy_if(indexes, std::back_inserter(allowed), is_masked);
    indexes = allowed;
    if (!has_supplied_belief_)
      ++record_.masked_count;  // Otherwise the record has only the act, so a replay counts none.
  }
  dg_outcome outcome{};
  task_->plugin().call(task_->get_action_sets_functions().step, handle_.get(), indexes.data(), indexes.size(), output,
                       &outcome, &previous_action_);
  if (has_supplied_belief_) {
    // Only the act that the set made under this belief replays without the encoder.
    const std::string_view act = read_turn_acts().system_act.text;
    record_.actions.push_back(act);
    executed_actions_.push_back(act);
  } else {
    executed_actions_.push_back(indexes);
  }
  return outcome;
}

// The domain validates the act as it steps, so that the act is parsed once.
dg_outcome EnvInstance::step_act(std::string_view act, dg_view output) {
  dg_outcome outcome{};
  const std::optional<std::string> error =
      act.size() > DG_MAX_ACT_BYTES ? find_act_error(act)
                                    : task_->plugin().try_call(acts_->step, handle_.get(), act.data(), act.size(),
                                                               output, &outcome, &previous_action_);
  if (error && !wastes_masked_) throw BadInput("{}", *error);
  record_.actions.push_back(error ? std::string_view() : act);
  if (error) return waste_turn(output);
  executed_actions_.push_back(act);
  return outcome;
}

dg_outcome EnvInstance::step(const ActionView& action, View view) {
  const Plugin& domain = task_->plugin();
  const TaskSpec& spec = task_->spec();
  const dg_view output{view.observation.data(), mask_.data()};
  const auto* index = std::get_if<std::int32_t>(&action);
  const auto* act = std::get_if<std::string_view>(&action);
  if (!running_ || !(index != nullptr ? accepts(*index) : act != nullptr && acts_ != nullptr)) {
    if (const auto error = find_action_error(action)) throw BadInput("{}", *error);
  }
  const std::size_t masked_count = record_.masked_count;
  const dg_outcome outcome = index != nullptr ? step_index(*index, output)
                             : act != nullptr ? step_act(*act, output)
                                              : step_set(std::get<ActionSet>(action), output);
  if (std::exchange(has_supplied_belief_, false)) {
    const bool is_invalid_act = act != nullptr && record_.masked_count > masked_count;
    tracked_actions_.push_back(is_invalid_act ? ActionView(std::string_view()) : action);
  }
  if (previous_action_ < DG_NONE || previous_action_ >= std::ssize(mask_)) {
    domain.throw_contract_error(format_text("gave {} as the nearest action, which is out of range", previous_action_));
  }
  record_.reward += outcome.reward;
  running_ = !outcome.done;

  if (!std::isfinite(outcome.reward)) domain.throw_contract_error("gave NaN or infinity as a reward");
  if (running_ && std::cmp_greater_equal(record_.actions.size(), spec.max_turns)) {
    domain.throw_contract_error(format_text("did not end a dialogue at its limit of {} turns", spec.max_turns));
  }
  if (outcome.done) {
    record_.success = outcome.success;
    record_.failure_cause = outcome.success ? std::int32_t{DG_NONE} : outcome.failure_cause;
    if (record_.failure_cause < DG_NONE || record_.failure_cause >= std::ssize(spec.failure_causes)) {
      domain.throw_contract_error("gave a failure cause that it does not declare");
    }
    if (metrics_ != nullptr) read_metrics();
  }
  finish_view(view);
  return outcome;
}

void EnvInstance::read_metrics() {
  const dg_dialogue_metric* metrics = nullptr;
  std::size_t count = 0;
  task_->plugin().call(metrics_->read, handle_.get(), &metrics, &count);
  record_.metrics.assign(metrics, metrics + count);
  for (const auto [name, value, weight] : record_.metrics) {
    if (name == nullptr || !std::isfinite(value) || !std::isfinite(weight) || weight < 0) {
      task_->plugin().throw_contract_error("gave a metric without a name, a finite value and a non-negative weight");
    }
  }
}

// Validates what the domain wrote, and copies the mask to the caller's buffer.
void EnvInstance::finish_view(View view) const {
  task_->plugin().require_finite(view.observation, "an observation");
  std::uint8_t bits = 0;
  for (const std::uint8_t allowed : mask_) bits |= allowed;
  if (running_ && bits != 1) {
    task_->plugin().throw_contract_error("gave a mask that allows nothing, or has entries besides 0 and 1");
  }
  std::ranges::copy(mask_, view.mask.begin());
}

std::span<const dg_heard_item> EnvInstance::heard() const {
  const dg_heard_item* items = nullptr;
  std::size_t count = 0;
  task_->plugin().call(heard_->read, handle_.get(), &items, &count);
  return {items, count};
}

dg_turn_acts EnvInstance::read_turn_acts() const {
  dg_turn_acts turn{};
  task_->plugin().call(acts_->read, handle_.get(), &turn);
  return turn;
}

void EnvInstance::supply_belief(View view) {
  task_->plugin().call(task_->get_belief_input_functions().set_belief, handle_.get(),
                       dg_view{view.observation.data(), mask_.data()});
  has_supplied_belief_ = true;
  finish_view(view);
}

std::string EnvInstance::resolve_action(std::int32_t index) {
  std::string act;
  task_->plugin().call(task_->get_belief_input_functions().resolve_action, handle_.get(), index, sink_into(act));
  return act;
}

const dg_replay_functions& EnvInstance::get_replay_functions() const {
  task_->require(DG_EXTENSION_REPLAY, "this command");
  return *task_->extension<dg_replay_functions>(DG_EXTENSION_REPLAY);
}

void EnvInstance::begin_replay(std::uint64_t seed) {
  begin_dialogue(seed);
  task_->plugin().call(get_replay_functions().begin, handle_.get(), seed);
}

void EnvInstance::hear(const std::string& system_act, std::span<const dg_hypothesis> nbest, View view) {
  task_->plugin().call(get_replay_functions().hear, handle_.get(), system_act.c_str(), nbest.data(), nbest.size(),
                       dg_view{view.observation.data(), mask_.data()});
  has_supplied_belief_ = false;
  running_ = true;  // A recording may continue after a step that ended the dialogue.
  finish_view(view);
}

std::string EnvInstance::reply(std::int32_t action) {
  std::string act;
  if (has_supplied_belief_) {
    act = resolve_action(action);
  } else {
    task_->plugin().call(get_replay_functions().reply, handle_.get(), action, sink_into(act));
  }
  record_.actions.push_back(action);
  if (action >= 0) previous_action_ = action;
  return act;
}

void EnvInstance::begin_live(std::uint64_t seed) {
  begin_dialogue(seed);
  task_->plugin().call(task_->extension<dg_live_functions>(DG_EXTENSION_LIVE)->begin, handle_.get(), seed);
}

void EnvInstance::hear_live(std::span<const dg_hypothesis> nbest, bool require_usable, dg_ignored_sink ignored,
                            View view) {
  task_->plugin().call(task_->extension<dg_live_functions>(DG_EXTENSION_LIVE)->hear, handle_.get(), nbest.data(),
                       nbest.size(), require_usable, ignored, dg_view{view.observation.data(), mask_.data()});
  has_supplied_belief_ = false;
  finish_view(view);
}

std::string EnvInstance::read_reply(dg_end_reason& end_reason) const {
  std::string act;
  task_->plugin().call(task_->extension<dg_live_functions>(DG_EXTENSION_LIVE)->read_reply, handle_.get(),
                       sink_into(act), &end_reason);
  if (end_reason < DG_END_NONE || end_reason > DG_END_TURN_LIMIT || (end_reason == DG_END_NONE) != running_) {
    task_->plugin().throw_contract_error(
        format_text("gave the end reason {}, which contradicts its last step", end_reason));
  }
  return act;
}

std::string EnvInstance::get_help(const std::string& slot) const {
  std::string text;
  task_->plugin().call(task_->extension<dg_live_functions>(DG_EXTENSION_LIVE)->write_help, handle_.get(), slot.c_str(),
                       sink_into(text));
  return text;
}

}  // namespace dialgym::host
