#include "label_table.hpp"

#include <algorithm>
#include <ranges>
#include <string_view>

#include <dialgym/random.hpp>

#include "nn/simd_kernels.hpp"

namespace dialgym::neural_tracker {
namespace {

struct SavedCounts {
  std::uint64_t key;
  EntryCounts counts;
};

// Unlike std::hash, it is the same with every standard library.
std::uint64_t hash_label(std::string_view label, std::uint64_t hash) {
  for (const char character : label) hash = derive_seed(hash, static_cast<unsigned char>(character));
  return hash;
}

}  // namespace

LabelTable::LabelTable(const TaskSchema& schema) : schema_(&schema), counts_(schema.labels.size()) {
  // The sizes separate the counts of domains that have a label in common.
  for (const auto [label, slot] : std::views::zip(schema.labels, schema.entry_slots)) {
    entry_keys_.push_back(hash_label(label, slot == DG_NONE ? 0 : schema.labels.size()));
  }
  assign_category_columns();
}

void LabelTable::assign_category_columns() {
  category_columns_.clear();
  for (const Group& group : schema_->category_groups) {
    std::vector<std::uint64_t> keys(std::from_range, group.of(std::span(entry_keys_)));
    if (group.kind == DG_GROUP_SUBSET) keys.push_back(hash_label(group.name, 1));
    std::vector<std::uint64_t> extended_keys = column_keys_;
    std::vector<std::uint8_t> columns;
    for (const std::uint64_t key : keys) {
      if (!std::ranges::contains(extended_keys, key)) extended_keys.push_back(key);
      columns.push_back(static_cast<std::uint8_t>(std::ranges::find(extended_keys, key) - extended_keys.begin()));
    }
    const bool fits = extended_keys.size() <= nn::block_size;
    if (fits) column_keys_ = extended_keys;
    category_columns_.push_back(fits ? columns : std::vector<std::uint8_t>());
  }
}

void LabelTable::save(Writer& writer) const {
  std::map<std::uint64_t, EntryCounts> all_counts = loaded_counts_;
  for (const auto [key, counts] : std::views::zip(entry_keys_, counts_)) {
    if (counts.positive > 0 || counts.negative > 0) all_counts[key] = counts;
  }
  std::vector<SavedCounts> records;
  records.reserve(all_counts.size());
  for (const auto& [key, counts] : all_counts) records.push_back({key, counts});
  writer.array(records);
  writer.array(column_keys_);
}

void LabelTable::load(Reader& reader) {
  constexpr std::int32_t max_count = 1'000'000'000;
  for (const auto [key, counts] : reader.array<SavedCounts>()) {
    if (std::min(counts.positive, counts.negative) < 0 || std::max(counts.positive, counts.negative) > max_count) {
      throw BadInput("the saved state is damaged: a value has the counts {} and {}; expected 0 to {}", counts.positive,
                     counts.negative, max_count);
    }
    loaded_counts_[key] = counts;
  }
  for (const auto [key, counts] : std::views::zip(entry_keys_, counts_)) {
    if (const auto found = loaded_counts_.find(key); found != loaded_counts_.end()) counts = found->second;
  }
  column_keys_ = reader.array<std::uint64_t>();
  if (column_keys_.size() > nn::block_size) {
    throw BadInput("the saved state is damaged: it has {} category outputs; expected at most {}", column_keys_.size(),
                   nn::block_size);
  }
  assign_category_columns();
}

}  // namespace dialgym::neural_tracker
