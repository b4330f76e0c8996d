#include "travel/corpus.hpp"

#include <algorithm>
#include <utility>

#include "travel/hard/actions.hpp"
#include "travel/layout.hpp"

namespace dialgym::travel {
namespace {

template <class Mapped>
using Entry = std::pair<std::string_view, Mapped>;

constexpr Entry<SlotId> key_slots[]{
    {"dst_city", slot::destination},
    {"or_city", slot::origin},
    {"n_adults", slot::party},
    {"n_children", slot::party},
    {"str_date", slot::start_date},
    {"end_date", slot::end_date},
    {"duration", slot::end_date},
    {"max_duration", slot::end_date},
    {"min_duration", slot::end_date},
    {"budget", slot::budget},
    {"price", slot::budget},
    {"seat", slot::seat},
    {"category", slot::stars},
    {"amenities", slot::amenity},
    {"breakfast", slot::amenity},
    {"parking", slot::amenity},
    {"spa", slot::amenity},
    {"wifi", slot::amenity},
    {"dep_time_or", slot::departure_time},
    {"dep_time_dst", slot::departure_time},
    {"arr_time_or", slot::departure_time},
    {"arr_time_dst", slot::departure_time},
    {"gst_rating", slot::rating},
};

// Frames' user acts, under the simulated user's names where it has the act.
constexpr Entry<std::string_view> user_types[]{
    {"inform", "inform"}, {"request", "request"},   {"request_compare", "request"}, {"confirm", "confirm"},
    {"affirm", "affirm"}, {"negate", "negate"},     {"thankyou", "thankyou"},       {"greeting", "hello"},
    {"goodbye", "bye"},   {"moreinfo", "moreinfo"}, {"request_alts", "reqalts"},    {"switch_frame", "switch_frame"},
};

constexpr Entry<ActionKind> wizard_kinds[]{
    {"request", ActionKind::request},  {"confirm", ActionKind::confirm}, {"offer", ActionKind::offer},
    {"inform", ActionKind::inform},    {"suggest", ActionKind::suggest}, {"no_result", ActionKind::no_result},
    {"hearmore", ActionKind::reqmore}, {"goodbye", ActionKind::close},
};

template <class Mapped, std::size_t Count>
std::optional<Mapped> lookup_name(const Entry<Mapped> (&table)[Count], std::string_view name) {
  const auto* const found = std::ranges::find(table, name, &Entry<Mapped>::first);
  return found == std::end(table) ? std::nullopt : std::optional(found->second);
}

SlotSet get_slots(const RecordedAct& act) {
  SlotSet slots = 0;
  for (const std::string& key : act.keys) slots |= find_slot_for_key(key).transform(slot_bit).value_or(0);
  return slots;
}

std::vector<std::int32_t> get_wizard_tokens(const RecordedAct& act) {
  const std::optional<ActionKind> found = lookup_name(wizard_kinds, act.name);
  if (!found) return {};
  SummaryAction summary_action{*found};
  // The only value of `action` is "book": to inform of it is to book, and to suggest it is to ask how to go on.
  if (std::ranges::contains(act.keys, "action")) {
    if (summary_action.kind == ActionKind::inform) {
      return {get_action_index({ActionKind::book, flight}), get_action_index({ActionKind::book, hotel})};
    }
    if (summary_action.kind == ActionKind::suggest) summary_action = {ActionKind::reqmore};
  }

  std::vector<std::int32_t> tokens;
  SlotSet slots = get_slots(act);
  if (summary_action.has_slot()) {
    for (slots &= all_constraints; slots != 0;) {
      tokens.push_back(get_action_index({summary_action.kind, pop_first_slot(slots)}));
    }
  } else if (summary_action.has_subtask()) {
    std::array<bool, 2> names{false, std::ranges::contains(act.keys, "name")};
    for (const Subtask subtask : subtasks) {
      names[subtask] = names[subtask] || (slots & (exclusive_slots[subtask] | slot_bit(detail_slot[subtask]))) != 0;
    }
    // An act that names neither part is about the package, which is both.
    for (const Subtask subtask : subtasks) {
      if (names[subtask] || !names[other_subtask(subtask)]) {
        tokens.push_back(get_action_index({summary_action.kind, subtask}));
      }
    }
  } else {
    tokens.push_back(get_action_index(summary_action));
  }
  return tokens;
}

void add_count(Corpus::Count& count, bool mapped) {
  ++count.all;
  count.mapped += mapped ? 1 : 0;
}

}  // namespace

std::optional<SlotId> find_slot_for_key(std::string_view key) { return lookup_name(key_slots, key); }

Corpus::Corpus(const CorpusData& corpus_data, bool is_hard) : is_hard_(is_hard) {
  if (is_hard) {
    for (const hard::Action action : hard::actions) names_.push_back(hard::get_action_name(action));
  } else {
    for (const SummaryAction summary_action : summary_actions) names_.push_back(get_action_name(summary_action));
  }
  const std::size_t action_count = names_.size();
  slots_.assign(names_.size(), DG_NONE);
  for (const RecordedDialogue& dialogue : corpus_data.dialogues) {
    Split& split = splits_[dialogue.held_out ? 1 : 0];
    for (const RecordedTurn& turn : dialogue.turns) add_turn(turn, split.tokens);
    if (split.tokens.size() > split.offsets.back()) split.offsets.push_back(split.tokens.size());
  }
  for (const std::string& name : names_) {
    const std::size_t index = vocabulary_.size();
    vocabulary_.push_back({name.c_str(), index < action_count ? static_cast<std::int32_t>(index) : DG_NONE});
    if (slots_[index] != DG_NONE) token_slot_entries_.push_back({name.c_str(), slots_[index]});
  }
  token_slots_ = {sizeof token_slots_, token_slot_entries_.size(), token_slot_entries_.data()};
  for (Split& split : splits_) {
    split.view = {sizeof(dg_corpus),        vocabulary_.size(),   vocabulary_.data(),
                  split.offsets.size() - 1, split.offsets.data(), split.tokens.data()};
  }
}

// Tokens are deduplicated within a turn: three offers in one turn are one decision.
void Corpus::add_turn(const RecordedTurn& turn, std::vector<std::int32_t>& tokens) {
  const auto turn_start = std::ssize(tokens);
  for (const RecordedAct& act : turn.acts) {
    std::vector<std::int32_t> act_tokens = turn.by_user ? intern_user_tokens(act) : get_wizard_tokens(act);
    if (is_hard_ && !turn.by_user) {
      for (std::int32_t& token : act_tokens)
        token = hard::get_action_index(hard::convert_action(summary_actions[token]));
    }
    add_count(turn.by_user ? coverage_.user_acts : coverage_.wizard_acts, !act_tokens.empty());
    for (const std::int32_t token : act_tokens) {
      if (!std::ranges::contains(tokens.begin() + turn_start, tokens.end(), token)) tokens.push_back(token);
    }
  }
  if (!turn.by_user) add_count(coverage_.wizard_turns, std::ssize(tokens) > turn_start);
}

std::vector<std::int32_t> Corpus::intern_user_tokens(const RecordedAct& act) {
  const std::optional<std::string_view> type = lookup_name(user_types, act.name);
  if (!type) return {};
  std::vector<std::int32_t> tokens;
  const auto add = [&](const std::string& name, std::int32_t slot) {
    const auto found = std::ranges::find(names_, name);
    tokens.push_back(static_cast<std::int32_t>(found - names_.begin()));
    if (found != names_.end()) return;
    names_.push_back(name);
    slots_.push_back(slot);
  };
  for (SlotSet slots = get_slots(act); slots != 0;) {
    const SlotId slot = pop_first_slot(slots);
    add(std::string(*type).append("(").append(slot_names[slot]).append(")"), slot);
  }
  if (tokens.empty()) add(std::string(*type), DG_NONE);
  return tokens;
}

}  // namespace dialgym::travel
