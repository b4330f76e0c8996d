#include "multiwoz/act_text.hpp"

#include <algorithm>

#include <dialgym/error.hpp>

#include "dialogue/act_text.hpp"
#include "multiwoz/lexicalization.hpp"

namespace dialgym::multiwoz {
namespace {

struct QualifiedSlot {
  Domain domain;
  Slot slot;
};

bool has_slot(const Task& task, Domain domain, Slot slot) {
  return slot == Slot::none || slot == Slot::ref || slot == Slot::choice || task.slot_indexes[domain][slot] != DG_NONE;
}

// Also accepts spaces for underscores.
QualifiedSlot parse_slot_name(const Task& task, std::string_view text) {
  // The spelling of format_slot_name needs no copy.
  if (const auto domain = find_domain(text.substr(0, text.find('-'))); domain && domain != Domain::general) {
    for (std::size_t index = 0; index < slot_count; ++index) {
      const auto slot = static_cast<Slot>(index);
      if (has_slot(task, *domain, slot) && text == format_slot_name(*domain, slot)) return {*domain, slot};
    }
  }
  std::string name = dialogue::to_lower_case(dialogue::trim_whitespace(text));
  std::ranges::replace(name, '_', ' ');
  const std::size_t hyphen = name.find('-');
  const Domain domain = find_domain(name.substr(0, hyphen)).value_or(Domain::general);
  if (domain == Domain::general) {
    throw BadInput(
        "unknown slot '{}'; expected DOMAIN-SLOT, such as hotel-area, where DOMAIN is attraction, hospital, "
        "hotel, police, restaurant, taxi or train",
        dialogue::truncate_text(text));
  }
  const auto slot = hyphen == std::string::npos ? Slot::none : find_slot(domain, name.substr(hyphen + 1));
  if (slot && has_slot(task, domain, *slot)) return {domain, *slot};
  std::string choices;
  for (const auto& known : task.task_spec.slots) {
    if (std::cmp_equal(known.subtask, std::to_underlying(domain)))
      choices += (choices.empty() ? "" : ", ") + known.name;
  }
  throw BadInput("unknown slot '{}'; expected one of {}", dialogue::truncate_text(text), choices);
}

class TurnParser {
 public:
  TurnParser(const Task& task, std::string_view text) : task_(task), remaining_(text) {}

  Turn read_turn() && {
    do {
      read_act();
    } while (skip_character(';'));
    if (!remaining_.empty()) throw BadInput("expected ';' before '{}'", dialogue::truncate_text(remaining_));
    std::ranges::for_each(turn_, [&](const Item& item) { check_booking_detail(item); });
    group_items(turn_);
    return std::move(turn_);
  }

 private:
  // A detail does not count toward a turn's limit, so it must be one that a booking needs.
  void check_booking_detail(const Item& item) const {
    if (!item.is_booking_detail()) return;
    const auto count_items = [&](Slot slot) {
      return std::ranges::count_if(turn_, [&](const Item& other) {
        return other.intent == Intent::book && other.domain == item.domain && other.slot == slot;
      });
    };
    if (!std::ranges::contains(get_booking_detail_slots(item.domain), item.slot) || count_items(item.slot) > 1 ||
        count_items(Slot::none) == 0) {
      throw BadInput(
          "book cannot state {}; expected the row, then each booking detail once, as in "
          "book(train=00000005,train-book_people=2)",
          format_slot_name(item.domain, item.slot));
    }
  }

  bool skip_character(char character) {
    remaining_ = dialogue::trim_whitespace(remaining_);
    if (!remaining_.starts_with(character)) return false;
    remaining_ = dialogue::trim_whitespace(remaining_.substr(1));
    return true;
  }

  std::string_view read_until(std::string_view delimiters) {
    const std::string_view word(remaining_.begin(), std::ranges::find_first_of(remaining_, delimiters));
    remaining_.remove_prefix(word.size());
    return dialogue::trim_whitespace(word);
  }

  void append_item(const Item& item) {
    if (turn_.size() == max_turn_items) throw BadInput("it has more than {} items", max_turn_items);
    turn_.push_back(item);
  }

  void read_act() {
    const std::string_view name = read_until("(;");
    const Intent intent = find_intent(dialogue::to_lower_case(name)).value_or(Intent::thank);
    if (intent == Intent::thank) {
      throw BadInput(
          "unknown type '{}'; expected inform, recommend, select, request, offerbook, book, nooffer, nobook, "
          "reqmore, greet, welcome or bye",
          dialogue::truncate_text(name));
    }
    const bool has_items = skip_character('(') && !skip_character(')');
    if (intent >= Intent::bye) {
      if (has_items) throw BadInput("{} takes no items", name);
      return append_item({intent, Domain::general, Slot::none, literal::none});
    }
    if (!has_items) throw BadInput("{0} needs a slot or a domain, as in {0}(hotel)", name);
    do {
      read_item(intent);
    } while (skip_character(','));
    if (!skip_character(')')) throw BadInput("expected ',' or ')' before '{}'", dialogue::truncate_text(remaining_));
  }

  void read_item(Intent intent) {
    const std::string_view name = read_until("=,)");
    const auto [domain, slot] = parse_slot_name(task_, name);
    const bool has_value = skip_character('=');
    if (intent == Intent::request) {
      if (has_value || slot == Slot::none)
        throw BadInput("a request takes slots without values, as in request(hotel-area)");
      return append_item({intent, domain, slot, literal::question});
    }
    if (!has_value && slot != Slot::none) throw BadInput("{} needs a value", name);
    append_item({intent, domain, slot, has_value ? read_value(name) : literal::none});
  }

  // No value contains a double quote or a backslash, so there are no escape sequences.
  Value read_value(std::string_view slot_name) {
    std::string_view text;
    if (const std::string_view quote = remaining_.substr(0, 1); quote == "\"" || quote == "'") {
      remaining_.remove_prefix(1);
      text = read_until(quote);
      if (!skip_character(quote.front())) throw BadInput("a quote is not closed");
    } else {
      text = read_until(",)");
    }
    if (const auto value = task_.model->values.find(text)) return *value;
    throw BadInput(
        "unknown value '{}' of {}; expected a value of the database or of the user, a count, a time as HH:MM "
        "or a phone number of 11 digits",
        dialogue::truncate_text(text), slot_name);
  }

  const Task& task_;
  std::string_view remaining_;
  Turn turn_;
};

// Returns false if the sink ends the query.
bool write_matching_rows(const Task& task, Domain domain, Constraints constraints, dg_row_sink rows) {
  const Table& table = task.model->database[domain];
  std::vector<std::string> texts;
  std::vector<dg_field> fields;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (!table.is_match(row, constraints)) continue;
    texts = {"domain", std::string(schemas[domain].name)};
    for (const Slot slot : table.get_columns(row)) {
      if (table[row][slot] == literal::empty || !has_slot(task, domain, slot)) continue;
      texts.push_back(format_slot_name(domain, slot));
      texts.push_back(task.model->values.get_text(table[row][slot]));
    }
    fields.clear();
    for (std::size_t index = 0; index < texts.size(); index += 2)
      fields.push_back({texts[index].c_str(), texts[index + 1].c_str()});
    if (!rows.add(rows.context, fields.data(), fields.size())) return false;
  }
  return true;
}

}  // namespace

ScoredAct convert_turn(Items turn) {
  ScoredAct act;
  act.items.reserve(turn.size());
  if (turn.empty()) act.items.push_back({"hello", Domain::general, Slot::none, std::nullopt});
  for (const auto& [intent, domain, slot, value] : turn) {
    const bool has_value =
        intent != Intent::request && (slot != Slot::none || (value != literal::none && value != literal::empty));
    act.items.push_back({get_intent_name(intent), domain, slot, has_value ? std::optional(value) : std::nullopt});
  }
  return act;
}

ScoredAct convert_hypothesis(const Channel& channel, Domain domain, const dialogue::Hypothesis& hypothesis) {
  ScoredAct act{.score = hypothesis.score};
  act.items.reserve(hypothesis.act.items.size());
  const std::string_view type = dialogue::get_type_name(hypothesis.act.type);
  if (hypothesis.act.items.empty()) act.items.push_back({type, domain, Slot::none, std::nullopt});
  for (const dialogue::Item item : hypothesis.act.items) {
    const ChannelSlot& slot = channel.get_slots(domain)[item.slot];
    act.items.push_back(
        {type, domain, slot.slot, item.has_value() ? std::optional<Value>(slot.values[item.value]) : std::nullopt});
  }
  return act;
}

std::string format_act(const ValueTable& values, const ScoredAct& act) {
  std::string text;
  text.reserve(48 * act.items.size());
  for (const ActItem* previous = nullptr; const ActItem& item : act.items) {
    if (previous != nullptr && previous->type == item.type && previous->domain == item.domain &&
        item.domain != Domain::general) {
      text += ',';
    } else {
      text.append(previous == nullptr ? "" : ");").append(item.type) += '(';
    }
    if (item.domain != Domain::general) text += format_slot_name(item.domain, item.slot);
    if (item.value) text.append("=\"").append(values.get_text(*item.value)) += '"';
    previous = &item;
  }
  text += ')';
  return text;
}

Turn parse_system_turn(const Task& task, std::string_view text) {
  try {
    return TurnParser(task, text).read_turn();
  } catch (const BadInput& error) {
    throw BadInput("cannot parse the act '{}': {}", dialogue::truncate_text(text), error.what());
  }
}

void query_rows(const Task& task, std::span<const dg_field> constraints, dg_row_sink rows) {
  PerDomain<bool> is_excluded;
  std::vector<SlotValue> slot_values;
  bool has_unknown_value = false;
  for (const dg_field constraint : constraints) {
    const std::string text = dialogue::to_lower_case(dialogue::trim_whitespace(constraint.value));
    std::optional<Domain> domain = find_domain(text);
    if (dialogue::to_lower_case(constraint.name) == "domain") {
      if (text == "dontcare") continue;
    } else {
      const QualifiedSlot column = parse_slot_name(task, constraint.name);
      const std::optional<Value> value = task.model->values.find(text);
      domain = column.domain;
      has_unknown_value = has_unknown_value || !value;
      if (value && value != literal::dontcare) slot_values.push_back({column.slot, *value});
    }
    for (const Domain other : task_domains) is_excluded[other] = is_excluded[other] || other != domain;
  }
  for (const Domain domain : task_domains) {
    if (!has_unknown_value && !is_excluded[domain] && !write_matching_rows(task, domain, slot_values, rows)) return;
  }
}

}  // namespace dialgym::multiwoz
