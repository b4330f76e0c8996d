// The records that are derived from the corpus's dialogue acts.
#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include <dialgym/format.hpp>

#include "data/json_parsing.hpp"
#include "multiwoz/data/records.hpp"

namespace dialgym::multiwoz {
namespace {

constexpr std::size_t min_occurrences = 50;
constexpr std::size_t item_limit_percentile = 95;

struct TupleEntry {
  std::size_t occurrences = 0;
  std::size_t index = 0;  // In the vocabulary, if it occurs often enough.
};

// By domain, intent, slot and rank, with tabs between them, which sorts as the tuples do.
using TupleCounts = std::map<std::string, TupleEntry>;
using CorpusTurn = std::vector<const TupleEntry*>;

struct CorpusDialogue {
  std::string_view split;
  std::vector<CorpusTurn> turns;  // The user's and the system's alternate.
};

CorpusTurn count_tuples(simdjson::dom::object acts, TupleCounts& counts) {
  CorpusTurn turn;
  std::vector<std::string> prefixes;
  for (const auto [kind, items] : acts) {
    for (const simdjson::dom::object item : simdjson::dom::array(items)) {
      const std::string_view domain = item["domain"];
      const std::string_view intent = item["intent"];
      std::string_view slot = item["slot"];
      if (slot.empty()) slot = "none";
      prefixes.push_back(format_text("{}\t{}\t{}\t", domain, intent, slot));
      std::string rank = std::to_string(std::ranges::count(prefixes, prefixes.back()));
      if (slot == "none") rank = "none";
      if (intent == "request") rank = "?";
      TupleEntry& entry = counts[prefixes.back() + rank];
      ++entry.occurrences;
      turn.push_back(&entry);
    }
  }
  return turn;
}

// Also sets the entries' indexes.
std::string format_vocabulary(std::string_view kind, TupleCounts& counts) {
  std::string records;
  for (std::size_t index = 0; auto& [tuple, entry] : counts) {
    if (entry.occurrences < min_occurrences) continue;
    entry.index = index++;
    records += format_text("{}\t{}\n", kind, tuple);
  }
  return records;
}

std::string format_indexes(const CorpusTurn& turn) {
  std::vector<std::size_t> indexes;
  for (const TupleEntry* entry : turn) {
    if (entry->occurrences >= min_occurrences && !std::ranges::contains(indexes, entry->index)) {
      indexes.push_back(entry->index);
    }
  }
  std::ranges::sort(indexes);
  std::string field;
  for (const std::size_t index : indexes) field += (field.empty() ? "" : " ") + std::to_string(index);
  return field;
}

}  // namespace

std::string format_corpus_records(std::string_view archive) {
  std::string json = extract_archive_file(archive, "dialogues.json");
  simdjson::dom::parser parser;
  std::array<TupleCounts, 2> counts;  // The user's and the system's.
  std::vector<CorpusDialogue> dialogues;
  std::vector<std::size_t> system_turn_sizes;
  for (const simdjson::dom::object source : simdjson::dom::array(data::parse_json(parser, json, "dialogues.json"))) {
    CorpusDialogue& dialogue = dialogues.emplace_back(std::string_view(source["data_split"]));
    for (const simdjson::dom::object turn : simdjson::dom::array(source["turns"])) {
      const bool is_system = std::string_view(turn["speaker"]) == "system";
      dialogue.turns.push_back(count_tuples(turn["dialogue_acts"], counts[is_system ? 1 : 0]));
      if (is_system) system_turn_sizes.push_back(dialogue.turns.back().size());
    }
  }

  std::string records = format_vocabulary("user_action", counts[0]);
  records += format_vocabulary("system_action", counts[1]);
  std::ranges::sort(system_turn_sizes);
  records +=
      format_text("item_limit\t{}\n", system_turn_sizes.at(system_turn_sizes.size() * item_limit_percentile / 100));
  for (const auto& [split, turns] : dialogues) {
    records += format_text("dialogue\t{}", split);
    for (const CorpusTurn& turn : turns) records += '\t' + format_indexes(turn);
    records += '\n';
  }
  return records;
}

}  // namespace dialgym::multiwoz
