// PyDial validates nothing, so its ontologies vary. This file reduces the variants to the form that Domain expects.
#include "slot_filling/domain_data.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

#include <dialgym/error.hpp>

#include "dialogue/vocabulary.hpp"
#include "slot_filling/domain_files.hpp"

namespace dialgym::slot_filling {
namespace {

using dialogue::to_lower_case;
using dialogue::trim_whitespace;

// Acts and observation labels give these slot names another meaning.
constexpr std::array<std::string_view, 4> reserved_slot_names{"type", "method", "discourseact", "requested"};

// Makes `requestable` list every slot once, and the other lists use its letter case.
void normalize_slots(DomainData& data) {
  Strings slots;
  const auto add_slot = [&](const std::string& slot) {
    const std::string key = to_lower_case(slot);
    if (const auto found = std::ranges::find(slots, key, to_lower_case); found != slots.end()) return *found;
    if (slots.size() == dialogue::max_slots) {
      throw BadInput("{}: has over the limit of {} slots", data.rules_source, dialogue::max_slots);
    }
    return slots.emplace_back(key == "name" ? key : slot);
  };
  for (const std::string& slot : data.requestable) add_slot(slot);

  std::vector<InformableSlot> informable;
  const auto add_informable = [&](const std::string& written) -> InformableSlot& {
    const std::string slot = add_slot(written);
    const auto found = std::ranges::find(informable, slot, &InformableSlot::name);
    return found == informable.end() ? informable.emplace_back(slot) : *found;
  };
  for (const auto& [slot, values] : data.informable) add_informable(slot).values.append_range(values);
  add_informable("name");

  // A goal's name constraints come from the system's offers, so `name` is never a constraint slot.
  Strings constraints;
  for (const std::string& written : data.system_requestable) {
    const std::string& slot = add_informable(written).name;
    if (slot != "name" && !std::ranges::contains(constraints, slot)) constraints.push_back(slot);
  }
  data.requestable = std::move(slots);
  data.informable = std::move(informable);
  data.system_requestable = std::move(constraints);
}

bool is_unknown_marker(std::string_view value) {
  return value.empty() || value == not_available_text || value == "dontcare" || value == "**none**";
}

// Lower-cases a slot's values and cells, and removes duplicates and markers from its list. An empty list is filled from
// the slot's column.
void normalize_values(InformableSlot& slot, DomainData& data) {
  Strings values;
  std::unordered_set<std::string> seen;
  const auto add_value = [&](const std::string& value) {
    const bool is_reserved = is_unknown_marker(value) || (slot.name == "name" && value == "none");
    if (!is_reserved && seen.insert(value).second) values.push_back(value);
  };
  for (const std::string& value : slot.values) add_value(to_lower_case(trim_whitespace(value)));

  const bool is_unlisted = values.empty();
  const auto column =
      static_cast<std::size_t>(std::ranges::find(data.requestable, slot.name) - data.requestable.begin());
  for (Strings& row : data.rows) {
    std::string& cell = row[column] = to_lower_case(trim_whitespace(row[column]));
    if (is_unknown_marker(cell)) cell = not_available_text;
    if (is_unlisted) add_value(cell);
  }
  slot.values = std::move(values);
}

// A slot with no known value can only be requested.
void demote_empty_slots(DomainData& data) {
  std::erase_if(data.informable, [&](const InformableSlot& slot) {
    if (slot.values.empty()) std::erase(data.system_requestable, slot.name);
    return slot.values.empty();
  });
}

void rename_reserved_slots(DomainData& data) {
  for (std::string& slot : data.requestable) {
    if (!std::ranges::contains(reserved_slot_names, to_lower_case(slot))) continue;
    std::string renamed = slot;
    do {
      renamed.insert(0, "entity_");
    } while (std::ranges::contains(data.requestable, to_lower_case(renamed), to_lower_case));
    std::ranges::replace(data.system_requestable, slot, renamed);
    for (InformableSlot& informable : data.informable) {
      if (informable.name == slot) informable.name = renamed;
    }
    slot = renamed;
  }
}

// The tracker's categories are fixed, so the file only orders them: those it lists come first.
Strings order_categories(const Strings& listed, Strings categories) {
  std::ranges::stable_sort(categories, {}, [&](const std::string& name) { return std::ranges::find(listed, name); });
  return categories;
}

}  // namespace

DomainData read_domain(std::string_view name, const std::filesystem::path& rules,
                       const std::filesystem::path& database) {
  DomainData data{.rules_source = rules, .rows_source = database, .type = std::string(name), .files = {rules}};
  read_ontology(rules, data);
  normalize_slots(data);
  read_rows(database, name, data);
  for (InformableSlot& slot : data.informable) normalize_values(slot, data);
  demote_empty_slots(data);
  rename_reserved_slots(data);
  data.methods = order_categories(data.methods, DomainData{}.methods);
  data.discourse_acts = order_categories(data.discourse_acts, DomainData{}.discourse_acts);
  return data;
}

}  // namespace dialgym::slot_filling
