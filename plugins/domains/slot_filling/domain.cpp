#include "slot_filling/domain.hpp"

#include <algorithm>
#include <numeric>

#include <dialgym/error.hpp>

#include "dialogue/neighbour_table.hpp"
#include "slot_filling/hash_order.hpp"

namespace dialgym::slot_filling {
namespace {

void validate_slots(const DomainData& data) {
  for (const std::string& slot : data.requestable) {
    if (slot.empty() || slot.size() > max_word_bytes || slot != trim_whitespace(slot) ||
        slot.find_first_of("=!,()\"'") != std::string::npos) {
      throw BadInput("{}: '{:.130}' cannot name a slot: use 1 to {} bytes, and none of =!,()\"'", data.rules_source,
                     slot, max_word_bytes);
    }
  }
  if (data.rows.empty()) throw BadInput("{}: has no rows", data.rows_source);
  if (!std::ranges::contains(data.informable, "name", &InformableSlot::name)) {
    throw BadInput("{}: the column 'name' has no values", data.rows_source);
  }
  if (data.system_requestable.empty() || data.system_requestable.size() > max_constraint_slots) {
    throw BadInput("{}: 'system_requestable' has {} slots with values, besides 'name'; expected 1 to {}",
                   data.rules_source, data.system_requestable.size(), max_constraint_slots);
  }
}

Strings get_listed_values(const DomainData& data, const std::string& slot, std::size_t limit) {
  const auto found = std::ranges::find(data.informable, slot, &InformableSlot::name);
  if (found == data.informable.end()) return {};
  if (found->values.size() > limit) {
    throw BadInput("{}: '{}' has {} values; the limit is {}", data.rules_source, slot, found->values.size(), limit);
  }
  for (const std::string& value : found->values) {
    if (value.size() > max_word_bytes) {
      throw BadInput("{}: the value '{:.130}' of '{}' must have 1 to {} bytes", data.rules_source, value, slot,
                     max_word_bytes);
    }
  }
  return found->values;
}

Vocabulary make_vocabulary(const DomainData& data) {
  validate_slots(data);
  Vocabulary vocabulary{to_lower_case(trim_whitespace(data.type)), {}};
  for (const std::string& slot : data.requestable) {
    if (slot == "name") vocabulary.name_slot = static_cast<SlotId>(vocabulary.slots.size());
    const bool constraint = std::ranges::contains(data.system_requestable, slot);
    vocabulary.slots.emplace_back(slot, get_listed_values(data, slot, constraint ? max_constraint_values : max_rows),
                                  constraint);
  }
  return vocabulary;
}

std::vector<Value> intern_rows(const DomainData& data, Vocabulary& vocabulary) {
  std::vector<Value> cells;
  for (std::size_t row = 0; row < data.rows.size(); ++row) {
    for (std::size_t slot = 0; slot < vocabulary.slots.size(); ++slot) {
      SlotVocabulary& values = vocabulary.slots[slot];
      const std::string& text = data.rows[row][slot];
      cells.push_back(values.intern(text));
      if (values.is_informable() && !values.is_tracked(cells.back()) &&
          (text != not_available_text || slot == vocabulary.name_slot)) {
        throw BadInput(
            "{}: row {} has {} '{:.130}', which {} does not list for that slot; accents and "
            "spaces must be the very same characters",
            data.rows_source, row + 1, values.name(), text, data.rules_source);
      }
    }
  }
  return cells;
}

template <class Entry>
std::array<Entry, 6> parse_categories(const Strings& listed, const std::array<std::string_view, 6>& names) {
  std::array<Entry, 6> order{};
  for (std::size_t index = 0; index < order.size(); ++index) {
    order[index] = static_cast<Entry>(std::ranges::find(names, listed[index]) - names.begin());
  }
  return order;
}

void rank_ties(const SlotVocabulary& values, SlotMetadata& metadata) {
  const std::size_t none_key = values.listed_count() + 1;
  std::vector<std::uint64_t> hashes;
  for (Value value = 0; values.is_tracked(value); ++value) hashes.push_back(python_hash(values.text(value)));
  hashes.push_back(python_hash("**NONE**"));

  std::vector<Value> keys(hashes.size());
  std::ranges::iota(keys, 1);
  keys[none_key - 1] = dontcare;
  keys[none_key] = static_cast<Value>(none_key);
  std::vector<Value> cells(get_bucket_count(keys.size()));
  for (std::vector<std::uint16_t>* ranks : {&metadata.top_rank, &metadata.ranking_rank}) {
    sort_by_hash<Value>(keys, hashes, cells);
    ranks->resize(keys.size());
    for (std::size_t rank = 0; rank < keys.size(); ++rank) (*ranks)[keys[rank]] = static_cast<std::uint16_t>(rank);
  }
  metadata.none_rank = metadata.top_rank[none_key];
  std::erase(keys, none_key);
  metadata.ranking_start = {keys[0], keys[1]};
}

SlotMetadata make_metadata(const SlotVocabulary& values) {
  SlotMetadata metadata{.not_available = values.find(not_available_text).value_or(no_value)};
  if (!values.is_informable()) return metadata;
  metadata.acceptance_threshold = 1 / (static_cast<double>(values.listed_count()) - 0.1);
  const auto yes = values.find("1");
  const auto no = values.find("0");
  if (values.listed_count() == 2 && yes && no) std::tie(metadata.yes, metadata.no) = std::pair(*yes, *no);
  rank_ties(values, metadata);
  return metadata;
}

// FNV-1a.
std::uint64_t compute_fingerprint(const Domain& domain) {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto add = [&](std::uint64_t number) { hash = (hash ^ number) * 0x100000001b3; };
  add(python_hash(domain.vocabulary.type));
  for (const SlotVocabulary& values : domain.vocabulary.slots) {
    add(python_hash(values.name()));
    add(values.listed_count());
    for (std::size_t value = 0; value < values.size(); ++value) {
      add(python_hash(to_lower_case(values.text(static_cast<Value>(value)))));
    }
  }
  for (const SlotId slot : domain.constraint_slots) add(slot);
  for (const SlotId slot : domain.belief_order) add(slot);
  for (const Method method : domain.methods) add(std::to_underlying(method));
  for (const Discourse act : domain.discourse_acts) add(std::to_underlying(act));
  if (domain.merges_rows) add(1);
  for (Row row = 0; row < domain.database.size(); ++row) {
    for (const SlotId slot : domain.response_order) add(domain.database.cell(row, slot));
  }
  return hash;
}

}  // namespace

Domain::Domain(const DomainData& data)
    : vocabulary(make_vocabulary(data)),
      database(vocabulary, intern_rows(data, vocabulary)),
      methods(parse_categories<Method>(data.methods, method_names)),
      discourse_acts(parse_categories<Discourse>(data.discourse_acts, discourse_names)),
      merges_rows(data.merges_rows) {
  for (const SlotVocabulary& values : vocabulary.slots) {
    const auto slot = static_cast<SlotId>(metadata.size());
    metadata.push_back(make_metadata(values));
    slot_hashes.push_back(python_hash(values.name()));
    response_order.push_back(slot);
    if (values.is_informable()) informable |= slot_bit(slot);
    if (values.is_constraint()) constraint_slots.push_back(slot);
    if (values.is_constraint() && values.name() == "near") near = slot;
  }
  std::ranges::sort(constraint_slots, {}, [&](SlotId slot) { return vocabulary.slots[slot].name(); });
  response_order = sort_in_hash_order(response_order);
  for (const auto& [slot, values] : data.informable) belief_order.push_back(vocabulary.find(slot).value_or(no_slot));
  belief_order = sort_in_hash_order(belief_order);
  for (std::uint8_t index = 0; const SlotId slot : belief_order) belief_indexes[slot] = index++;

  for (Value name = 1; vocabulary.slots[vocabulary.name_slot].is_tracked(name); ++name) {
    if (!database.rows_with_name(name).empty()) names_with_rows.push_back(name);
  }
  fingerprint = compute_fingerprint(*this);

  for (Value value = 0; near != no_slot && vocabulary.slots[near].is_tracked(value); ++value) {
    const std::string text = vocabulary.slots[near].text(value);
    for (const SlotId slot : response_order) metadata[slot].near_values.push_back(vocabulary.slots[slot].intern(text));
  }
}

Slots Domain::sort_in_hash_order(Slots slots) const {
  std::array<SlotId, get_bucket_count(max_slots)> cells;
  sort_by_hash<SlotId>({slots.data(), slots.size()}, slot_hashes, cells);
  return slots;
}

}  // namespace dialgym::slot_filling
