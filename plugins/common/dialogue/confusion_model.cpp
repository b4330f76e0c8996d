#include "dialogue/confusion_model.hpp"

#include <utility>

namespace dialgym::dialogue {

namespace {

// Uniform over 0..count-1 except `excluded`, which may be out of that range.
std::size_t sample_except(std::size_t excluded, std::size_t count, Random& random) {
  if (excluded >= count) return random.below(count);
  const std::size_t sampled = random.below(count - 1);
  return sampled + (sampled >= excluded ? 1 : 0);
}

}  // namespace

ConfusionModel::ConfusionModel(const Vocabulary& vocabulary, bool by_edit_distance)
    : vocabulary_(vocabulary), by_edit_distance_(by_edit_distance) {
  if (!by_edit_distance) return;
  types_ = NeighbourTable({type_names.begin(), type_names.begin() + user_type_count});
  std::vector<std::string_view> names;
  for (const SlotVocabulary& slot : vocabulary.slots) {
    names.emplace_back(slot.name());
    std::vector<std::string_view> values;
    for (Value value = 0; slot.is_tracked(value); ++value) values.emplace_back(slot.text(value));
    values_.emplace_back(std::move(values));
  }
  // No slot is confused with `name`, unless there is no other.
  slots_ = NeighbourTable(std::move(names), vocabulary.slots.size() > 2 ? vocabulary.name_slot : no_slot);
}

bool ConfusionModel::sample(const Act& true_act, Act& confused, Random& random) const {
  constexpr double type_probability = 0.2;
  constexpr double slot_probability = 0.3;
  const double kind = true_act.items.empty() || true_act.items.front().slot == no_slot ? 0 : random.uniform();
  if (kind < type_probability) {
    confuse_type(true_act.type, confused, random);
    return confused.type != ActType::bye;
  }
  confused = true_act;
  if (kind < type_probability + slot_probability) {
    confuse_slots(confused, random);
    return confused.type != ActType::bye && confused != true_act;
  }
  const std::size_t index = random.below(true_act.items.size());
  const Item item = true_act.items[index];
  if (item.slot >= max_slots || !item.has_value()) return false;
  const Value value = confuse_value(item, random);
  confused.items[index] = {item.slot, value, item.negated};
  return confused.type != ActType::bye && value != item.value;
}

void ConfusionModel::confuse_type(ActType type, Act& confused, Random& random) const {
  using enum ActType;
  const auto excluded = static_cast<std::size_t>(type);
  const auto sampled = static_cast<ActType>(by_edit_distance_ ? types_.sample(excluded, random)
                                                              : sample_except(excluded, user_type_count, random));
  switch (sampled) {
    case request:
    case inform:
    case confirm:
    case affirm:
    case negate:
    case reqalts: {
      const auto slot = static_cast<SlotId>(random.below(vocabulary_.slots.size()));
      return confused.set(sampled, Item(slot, sampled == request ? no_value : sample_value(slot, random)));
    }
    default:
      return confused.set(sampled);
  }
}

void ConfusionModel::confuse_slots(Act& confused, Random& random) const {
  for (Item& item : confused.items) {
    if (item.slot == no_slot || (by_edit_distance_ && item.slot == type_slot)) break;
    const auto slot =
        static_cast<SlotId>(by_edit_distance_ ? slots_.sample(item.slot, random)
                                              : sample_except(item.slot, vocabulary_.slots.size(), random));
    item = {slot, item.has_value() ? sample_value(slot, random) : no_value, item.negated};
  }
}

Value ConfusionModel::confuse_value(Item item, Random& random) const {
  const SlotVocabulary& slot = vocabulary_.slots[item.slot];
  if (!slot.is_informable()) return no_value;
  if (!by_edit_distance_) return static_cast<Value>(sample_except(item.value, slot.listed_count() + 1, random));
  if ((slot.is_constraint() || item.slot == vocabulary_.name_slot) && slot.is_tracked(item.value)) {
    return static_cast<Value>(values_[item.slot].sample(item.value, random));
  }
  return sample_value(item.slot, random);
}

Value ConfusionModel::sample_value(SlotId slot, Random& random) const {
  const std::size_t listed = vocabulary_.slots[slot].listed_count();
  const auto value = static_cast<Value>(random.below(listed + 1));
  return listed == 0 ? no_value : value;
}

}  // namespace dialgym::dialogue
