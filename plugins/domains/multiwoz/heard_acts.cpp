// The system's last turn and what was heard in reply, in the structures of abi/heard.h and abi/acts.h.
#include <algorithm>

#include "multiwoz/environment.hpp"

namespace dialgym::multiwoz {
namespace {

// The entry of an informed value, if the task has a belief over values, or of a user's request.
std::int32_t find_observation_entry(const Task& task, const ActItem& item, bool is_user) {
  if (!item.value) {
    const bool is_request = is_user && item.type == get_intent_name(Intent::request);
    return is_request ? task.model->user_tuples.find(Intent::request, item.domain, item.slot) : std::int32_t{DG_NONE};
  }
  if (!task.channel) return DG_NONE;
  const std::span<const ChannelSlot> slots = task.channel->get_belief_slots(item.domain);
  const auto slot = std::ranges::find(slots, item.slot, &ChannelSlot::slot);
  const auto index = slot == slots.end() ? std::nullopt : slot->find_value(task.model->values[*item.value].folded);
  return index ? static_cast<std::int32_t>(state_width + slot->first_entry + 1 + *index) : std::int32_t{DG_NONE};
}

}  // namespace

std::vector<ScoredAct> Environment::list_hypotheses() const {
  if (dialogue_.get_nbest().empty()) return {convert_turn(dialogue_.get_user().get_reply())};
  std::vector<ScoredAct> acts;
  acts.reserve(dialogue_.get_nbest().size());
  for (const dialogue::Hypothesis& hypothesis : dialogue_.get_nbest()) {
    acts.push_back(convert_hypothesis(*task_->channel, dialogue_.get_tracker().get_user_domain(), hypothesis));
  }
  return acts;
}

std::span<const dg_heard_item> Environment::heard() {
  heard_items_.clear();
  const auto add_act = [&](const ScoredAct& act, std::int32_t rank) {
    for (const ActItem& item : act.items) {
      const std::int32_t slot = task_->slot_indexes[item.domain][item.slot];
      heard_items_.push_back({.rank = rank,
                              .slot = slot,
                              .entry = find_observation_entry(*task_, item, rank != DG_NONE),
                              .score = static_cast<float>(act.score),
                              .has_value = item.value && slot != DG_NONE});
      std::ranges::copy(item.type, heard_items_.back().type);
    }
  };
  add_act(convert_turn(dialogue_.get_read_turn()), DG_NONE);
  for (std::int32_t rank = 0; const ScoredAct& act : list_hypotheses()) add_act(act, rank++);
  return heard_items_;
}

dg_turn_acts Environment::read_turn_acts() {
  auto& [texts, items, acts] = turn_acts_;
  const ValueTable& values = task_->model->values;
  const auto store_text = [&](std::string text) { return texts.emplace_back(std::move(text)).c_str(); };
  const auto add_act = [&](const ScoredAct& act) {
    std::vector<dg_act_item>& act_items = items.emplace_back();
    act_items.reserve(act.items.size());
    for (const auto& [type, domain, slot, value] : act.items) {
      act_items.push_back({type.data(),  // NOLINT(bugprone-suspicious-stringview-data-usage): it ends with NUL.
                           domain == Domain::general ? nullptr : format_slot_name(domain, slot).c_str(),
                           value ? store_text(values.get_text(*value)) : nullptr, false});
    }
    acts.push_back({store_text(format_act(values, act)), act.score, act_items.size(), act_items.data()});
  };
  if (acts.empty()) {
    texts.clear();
    items.clear();
    add_act(convert_turn(dialogue_.get_system_turn()));
    std::ranges::for_each(list_hypotheses(), add_act);
  }
  return {acts.front(), acts.size() - 1, acts.data() + 1};
}

}  // namespace dialgym::multiwoz
