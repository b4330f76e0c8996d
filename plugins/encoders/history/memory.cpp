#include "memory.hpp"

#include <algorithm>
#include <ranges>

namespace dialgym::history {
namespace {

// Applies one turn's acts to the memory.
class MemoryUpdater {
 public:
  MemoryUpdater(const TaskStructure& structure, const Memory& memory, Act system)
      : structure_(structure), slots_(memory.slots), dialogue_(*memory.dialogue), system_(system) {
    if (!system.empty() && get_act_type(system) != "inform")
      asked_slot_ = structure.get_constraint_index(system.front().slot);
  }

  void process_system_act() {
    const float hash = hash_act(system_);
    dialogue_.system_repeated = static_cast<float>(dialogue_.turn > 1 && hash == dialogue_.system_hash);
    dialogue_.system_repeats += dialogue_.system_repeated;
    dialogue_.system_hash = hash;
    dialogue_.said_no_match = dialogue_.said_exhausted = dialogue_.said_new_entity = 0;
    dialogue_.turns_on_entity += 1;
    if (asked_slot_ != DG_NONE) slots_[asked_slot_].questions += 1;

    const auto is_name_item = [&](const dg_heard_item& item) {
      return item.slot != DG_NONE && item.slot == structure_.name.slot;
    };
    const auto named = std::ranges::find_if(system_, is_name_item);
    if (named == system_.end()) return;
    is_offer_ = named->entry != DG_NONE && !named->negated;
    if (is_offer_) return process_offer(named->entry);
    (std::ranges::any_of(system_, &dg_heard_item::negated) ? dialogue_.said_exhausted : dialogue_.said_no_match) = 1;
    dialogue_.no_matches += 1;
    change_entity(DG_NONE);
  }

  void process_user_act(Act act) {
    const std::string_view type = get_act_type(act);
    const float score = act.front().score;
    if (const auto* known = std::ranges::find(user_act_types, type); known != user_act_types.end()) {
      dialogue_.heard[known - user_act_types.begin()] += score;
    }
    if (act.front().rank == 0) process_top_hypothesis(act);

    bool answers = false;
    bool informs = false;
    bool objects = type == "negate" || type == "deny";
    for (const dg_heard_item& item : act) {
      if (!item.has_value || item.negated) continue;
      if (item.slot != DG_NONE && item.slot == structure_.name.slot) {
        (item.entry == dialogue_.last_entity.get() ? dialogue_.entity_named_now : dialogue_.other_named_now) += score;
      }
      // A value with no slot is "I don't mind", about the slot in question.
      const std::int32_t slot_index = item.slot == DG_NONE ? asked_slot_ : structure_.get_constraint_index(item.slot);
      if (slot_index == DG_NONE) continue;
      const Group& group = structure_.constraints[slot_index];
      const std::int32_t entry = item.slot == DG_NONE ? group.dontcare_entry : item.entry;
      if (entry == DG_NONE) continue;
      ValueRecord& value = slots_[slot_index].find_or_insert(entry);
      if (type == "deny" && &item == act.data()) {
        value.denied += score;
        continue;
      }
      if (type == "confirm") value.queried += score;
      value.stated_now += score;
      const std::int32_t offered = slots_[slot_index].offered.get();
      objects |= is_offer_ && offered != DG_NONE && offered != entry && entry != group.dontcare_entry;
      answers |= slot_index == asked_slot_;
      informs |= type != "confirm";
    }
    if (informs) dialogue_.constraints_now += score;
    if (type == "reqalts") dialogue_.requested_alternative = std::min(1.0F, dialogue_.requested_alternative + score);
    if (asked_slot_ != DG_NONE && informs && !answers && get_act_type(system_) == "request")
      slots_[asked_slot_].unanswered += score;
    if (asked_slot_ != DG_NONE && get_act_type(system_) == "confirm" && system_.front().entry != DG_NONE) {
      ValueRecord& value = slots_[asked_slot_].find_or_insert(system_.front().entry);
      if (type == "affirm") value.stated_now += score;
      if (type == "negate") value.denied += score;
    }
    if (is_offer_) process_offer_response(type, objects, score);
  }

 private:
  void change_entity(std::int32_t entry) {
    dialogue_.entity = Entry(entry);
    dialogue_.turns_on_entity = dialogue_.objected = dialogue_.accepted = dialogue_.requested_alternative = 0;
    dialogue_.answers = 0;
    for (SlotMemory& slot : slots_) slot.offered = {};
  }

  void process_offer(std::int32_t entity) {
    if (entity != dialogue_.entity.get()) {
      change_entity(entity);
      dialogue_.last_entity = Entry(entity);
      dialogue_.said_new_entity = 1;
      dialogue_.entities += 1;
    } else {
      dialogue_.answers += 1;
    }
    for (const dg_heard_item& item : system_) {
      if (const std::int32_t slot_index = structure_.get_constraint_index(item.slot); slot_index != DG_NONE) {
        slots_[slot_index].offered = Entry(item.entry);
      }
    }
  }

  void process_top_hypothesis(Act act) {
    const float hash = hash_act(act);
    dialogue_.top_score = act.front().score;
    dialogue_.user_repeated = static_cast<float>(hash == dialogue_.user_hash);
    dialogue_.user_repeats += dialogue_.user_repeated;
    dialogue_.user_hash = hash;
  }

  void process_offer_response(std::string_view type, bool objects, float score) {
    if (objects) dialogue_.objected += score;
    if (objects || type == "null") return;
    if (type == "request" || type == "thankyou" || type == "ack") dialogue_.accepted += score;
    for (const dg_heard_item& item : system_) {
      const std::int32_t slot_index = structure_.get_constraint_index(item.slot);
      if (slot_index == DG_NONE) continue;
      for (ValueRecord& value : slots_[slot_index].values)
        value.unchallenged += value.entry.get() == item.entry ? score : 0;
    }
  }

  const TaskStructure& structure_;
  std::span<SlotMemory> slots_;
  DialogueMemory& dialogue_;
  Act system_;
  std::int32_t asked_slot_ = DG_NONE;
  bool is_offer_ = false;
};

// A Bayesian update for a user with a fixed value and a noisy channel. Unlike the tracker, it prefers
// a value that was heard twice to the most recent one.
void update_posterior(SlotMemory& slot, float change_probability) {
  constexpr float reliability = 0.8F;  // P(correct) of a value heard for the first time.
  constexpr float repetition = 20;     // The likelihood ratio of a repeated value being correct.
  float mentioned = 0;
  float unknown = 1;
  for (ValueRecord& value : slot.values) {
    value.stated_now = std::min(1.0F, value.stated_now);
    value.stated += value.stated_now;
    value.posterior *= 1 - change_probability;
    mentioned += value.stated_now;
    unknown -= value.posterior;
  }
  slot.mentioned_now = std::min(1.0F, mentioned);
  const float misheard = 1 - (reliability * slot.mentioned_now);
  float total = unknown * misheard;
  for (ValueRecord& value : slot.values) {
    value.posterior *= misheard + (repetition * value.stated_now);
    value.posterior += unknown * reliability * value.stated_now;
    total += value.posterior;
  }
  for (ValueRecord& value : slot.values) value.posterior /= total;
}

}  // namespace

ValueRecord SlotMemory::find_record(std::int32_t entry) const {
  const auto* found = std::ranges::find(values, entry, [](const ValueRecord& value) { return value.entry.get(); });
  return entry == DG_NONE || found == values.end() ? ValueRecord{} : *found;
}

ValueRecord& SlotMemory::find_or_insert(std::int32_t entry) {
  auto* found = std::ranges::find(values, entry, [](const ValueRecord& value) { return value.entry.get(); });
  if (found != values.end()) return *found;
  found = std::ranges::min_element(values, {}, [](const ValueRecord& value) {
    return value.entry.get() == DG_NONE ? -1 : value.posterior + value.stated_now;
  });
  return *found = {.entry = Entry(entry)};
}

std::size_t Memory::get_width(const TaskStructure& structure) {
  return (sizeof(DialogueMemory) + (structure.constraints.size() * sizeof(SlotMemory))) / sizeof(float);
}

Memory::Memory(const TaskStructure& structure, std::span<float> floats)
    : dialogue(reinterpret_cast<DialogueMemory*>(floats.data())),
      slots(reinterpret_cast<SlotMemory*>(dialogue + 1), structure.constraints.size()) {}

void Memory::update(const TaskStructure& structure, Act heard, std::span<const TopBeliefs> beliefs) const {
  dialogue->turn += 1;
  dialogue->heard = {};
  dialogue->constraints_now = dialogue->entity_named_now = dialogue->other_named_now = 0;
  for (SlotMemory& slot : slots) {
    for (ValueRecord& value : slot.values) value.stated_now = 0;
  }

  MemoryUpdater updater(structure, *this, get_system_act(heard));
  updater.process_system_act();
  for (const Act act : get_hypotheses(heard)) updater.process_user_act(act);

  const float reqalts_score = dialogue->heard[std::ranges::find(user_act_types, "reqalts") - user_act_types.begin()];
  for (const auto [slot, belief] : std::views::zip(slots, beliefs)) {
    const bool mentioned = std::ranges::any_of(slot.values, [](const auto& value) { return value.stated_now > 0.3F; });
    update_posterior(slot, mentioned ? 0.02F + 0.9F * std::min(1.0F, reqalts_score) : 0);
    slot.top_changed = static_cast<float>(belief.accepted() != slot.top.get());
    slot.top = Entry(belief.accepted());
  }
}

}  // namespace dialgym::history
