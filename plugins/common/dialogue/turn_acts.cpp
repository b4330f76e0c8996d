#include "dialogue/turn_acts.hpp"

#include <cstring>
#include <utility>

namespace dialgym::dialogue {

dg_turn_acts TurnActsBuffer::convert_acts(const Act& system_act, std::span<const Hypothesis> nbest,
                                          const Vocabulary& vocabulary, TypeNames types) {
  texts_.clear();
  items_.clear();
  acts_.clear();
  const auto add_act = [&](const Act& act, double score) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are string literals.
    const char* const type = types[std::to_underlying(act.type)].data();
    for (const Item item : act.items) {
      items_.push_back({type, get_slot_text(item, vocabulary), get_value_text(item, vocabulary), item.negated});
    }
    if (act.items.empty()) items_.push_back({type, nullptr, nullptr, false});
    acts_.push_back({nullptr, score, std::max(act.items.size(), 1UZ), nullptr});
    texts_.append(format_act(act, vocabulary, types)).push_back('\0');
  };
  add_act(system_act, 1);
  for (const auto& [act, score] : nbest) add_act(act, score);

  // The pointers are set last, since the buffers move as they grow.
  const char* text = texts_.data();
  const dg_act_item* items = items_.data();
  for (dg_act& act : acts_) {
    act.text = std::exchange(text, text + std::strlen(text) + 1);
    act.items = std::exchange(items, items + act.item_count);
  }
  return {acts_.front(), nbest.size(), acts_.data() + 1};
}

}  // namespace dialgym::dialogue
