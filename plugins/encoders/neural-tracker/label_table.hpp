// What the tracker learns about particular entries of the observation. It is saved under a hash of each entry's label,
// so it loads on any task, and the records of other tasks are kept.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include <dialgym/bytes.hpp>

#include "task_schema.hpp"

namespace dialgym::neural_tracker {

// Counts of training dialogues. For a value: it was the user's, or it was only misheard. For a slot's "not mentioned"
// entry: the slot had a concrete value, or had none.
struct EntryCounts {
  std::int32_t positive = 0, negative = 0;
};

class LabelTable {
 public:
  // `schema` must outlive it.
  explicit LabelTable(const TaskSchema& schema);

  // One for each entry.
  std::span<EntryCounts> get_counts() { return counts_; }
  std::span<const EntryCounts> get_counts() const { return counts_; }
  // For each category group, the output column of each entry and, for DG_GROUP_SUBSET, of the omitted outcome. Empty
  // for a group that found no free columns; the tracker leaves such a group unchanged.
  std::span<const std::vector<std::uint8_t>> get_category_columns() const { return category_columns_; }

  void save(Writer& writer) const;
  void load(Reader& reader);

 private:
  void assign_category_columns();

  const TaskSchema* schema_;
  std::vector<std::uint64_t> entry_keys_;
  std::vector<EntryCounts> counts_;
  std::map<std::uint64_t, EntryCounts> loaded_counts_;
  std::vector<std::uint64_t> column_keys_;
  std::vector<std::vector<std::uint8_t>> category_columns_;
};

}  // namespace dialgym::neural_tracker
