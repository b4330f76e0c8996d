#include "slot_filling/dialogue.hpp"

#include <array>
#include <optional>
#include <utility>

#include <dialgym/error.hpp>

namespace dialgym::slot_filling {
namespace {

constexpr float success_reward = 20;

// `is_evidence(act, item)` is true for the items that the tracker may store. These need an entry in the belief state,
// which not every value of the vocabulary has.
Act parse_trackable_act(std::string_view text, const Domain& domain, auto is_evidence) {
  Act act = parse_act(text, domain.vocabulary);
  for (const Item& item : act.items) {
    if (!domain.is_informable(item.slot) || !item.has_value() || !is_evidence(act, item)) continue;
    const SlotVocabulary& values = domain.vocabulary.slots[item.slot];
    if (!values.is_tracked(item.value)) {
      throw BadInput("cannot track the act '{:.80}': '{}' is not among the ontology's values of {}", text,
                     item.value == none ? "none" : values.text(item.value), values.name());
    }
  }
  return act;
}

}  // namespace

Dialogue::Dialogue(const Task& task)
    : TurnPipeline({.spec = &task.task_spec, .vocabulary = &task.domain.vocabulary, .channel = &task.channel}),
      task_(&task),
      user_(task.domain),
      system_(task.domain) {}

Goal Dialogue::sample_initial_goal() const {
  Goal goal(task_->domain);
  Random random = goal_random_;
  task_->goals.sample(random, goal);
  return goal;
}

void Dialogue::reset_user(std::uint64_t /*dialogue_seed*/, const Act& opening_act, Random& random) {
  goal_random_ = random;
  user_.reset(task_->goals, task_->setting.unfriendly, random);
  user_.respond(opening_act, random);
}

void Dialogue::respond_to(const Act& system_act, Random& random) {
  const bool is_claim = VenueMention(system_act, task_->domain.vocabulary.name_slot).informs_none();
  user_.respond(system_act, random,
                is_claim ? find_claim_basis(system_act, task_->domain, system_.tracker()) : ClaimBasis::tracker);
}

GoalDescription Dialogue::describe_goal(GoalStage stage) const {
  const Goal goal = stage == GoalStage::initial ? sample_initial_goal() : user_.goal();
  const std::vector<SlotVocabulary>& slots = task_->domain.vocabulary.slots;
  GoalField::Table constraints;
  for (const Item item : goal.constraints()) {
    constraints.push_back({slots[item.slot].name(), item.negated ? "!=" : "=", slots[item.slot].text(item.value)});
  }
  GoalField::Map requests;
  for (const SlotId slot : goal.requests()) {
    std::optional<std::string>& answer = requests.emplace_back(slots[slot].name(), std::nullopt).second;
    if (goal.answer(slot) != no_value) answer = to_lower_case(slots[slot].text(goal.answer(slot)));
  }
  return {{"constraints", constraints}, {"requests", requests}, {"patience", goal.patience}};
}

Outcome Dialogue::evaluate_dialogue(Termination termination) const {
  const Goal::Result result = user_.goal().evaluate();
  if (result == Goal::Result::satisfied) return {.reward = success_reward, .success = true};
  // A cooperative user says bye only when every request is filled, so its venue must be wrong.
  Failure cause = Failure::wrong_venue;
  if (termination == Termination::turn_limit) {
    cause = result == Goal::Result::request_unanswered ? Failure::request_unanswered : Failure::turn_limit;
  } else if (termination == Termination::system_bye) {
    cause = Failure::system_hung_up;
  } else if (user_.status() != User::Status::cooperative) {
    cause = user_.status() == User::Status::gave_up ? Failure::gave_up : Failure::out_of_patience;
  }
  return {.failure_cause = std::to_underlying(cause)};
}

void Dialogue::reset_system(std::uint64_t seed) {
  system_seed_ = seed;
  system_.reset(seed);
  if (supplied_system_) supplied_system_->reset(seed);
}

void Dialogue::track_turn(const Act& system_act, std::span<const Hypothesis> nbest) {
  system_.track_turn(system_act, nbest, task_->task_spec.leaks_hidden_state && !is_replay() ? &user_act() : nullptr);
  if (supplied_system_) supplied_system_->begin_turn();
}

bool Dialogue::is_action_allowed(std::size_t action) const {
  std::array<std::uint8_t, max_action_count> mask{};
  get_acting_system().write_mask(task_->setting.masks, mask);
  return mask[action] != 0;
}

void Dialogue::execute_action(std::size_t action, Act& act) {
  get_acting_system().execute(task_->layout.actions()[action], act);
}

std::int32_t Dialogue::execute_expert(Act& act) {
  return task_->layout.get_action_index(get_acting_system().execute_expert(act));
}

void Dialogue::write_view(View view) const {
  task_->layout.write_observation(system_.tracker(), view.observation);
  system_.write_mask(task_->setting.masks, view.mask);
}

std::int32_t Dialogue::find_observation_entry(Item item) const { return task_->layout.find_entry(item); }

Act Dialogue::parse_system_act(std::string_view text) const {
  return parse_trackable_act(text, task_->domain, [&](const Act& act, Item item) {
    return act.type != ActType::inform || (item.slot == task_->domain.vocabulary.name_slot && item.value != none);
  });
}

Act Dialogue::parse_user_act(std::string_view text) const {
  return parse_trackable_act(text, task_->domain, [](const Act& act, const Item& item) {
    const bool is_denied = act.type == ActType::deny && &item == &act.items.front();
    return act.type != ActType::confirm && !is_denied;
  });
}

void Dialogue::check_act(Act& act) const {
  check_system_act(act, task_->domain, system_.tracker().venues_since_none());
}

std::int32_t Dialogue::find_nearest_action(const Act& act) const {
  return task_->layout.get_action_index(system_.find_nearest_action(act));
}

void Dialogue::apply_belief(View view) {
  if (!supplied_system_) supplied_system_.emplace(task_->domain).reset(system_seed_);
  supplied_system_->set_belief(task_->layout, system_.tracker(), view.observation);
  supplied_system_->write_mask(task_->setting.masks, view.mask);
}

}  // namespace dialgym::slot_filling
