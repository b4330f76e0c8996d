#include "multiwoz/database.hpp"

#include <algorithm>
#include <bit>

#include <dialgym/error.hpp>

namespace dialgym::multiwoz {

void Table::initialize(Domain domain, const ValueTable& values) {
  domain_ = domain;
  values_ = &values;
}

void Table::append_row(Row row, Columns columns) {
  if (rows_.size() + 1 >= literal::number_count)
    throw BadInput("the table {} has too many rows", schemas[domain_].name);
  if (schemas[domain_].entity_slot != Slot::none) {
    row[Slot::ref] = static_cast<StoredValue>(literal::make_ref(rows_.size()));
    columns.push_back(Slot::ref);
  }
  rows_.push_back(row);
  columns_.push_back(std::move(columns));
}

void Table::build_index() {
  if (rows_.empty()) throw BadInput("the table {} has no rows", schemas[domain_].name);
  word_count_ = (rows_.size() + 63) / 64;
  row_sets_.resize(2 * word_count_);
  const auto insert_row = [&](std::size_t set, std::size_t row) {
    row_sets_[(set * word_count_) + (row / 64)] |= std::uint64_t{1} << (row % 64);
  };
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    insert_row(1, row);
    for (const Slot slot : schemas[domain_].get_search_slots()) {
      if (ValueTable::is_time_bound(slot)) continue;
      const StoredValue value = (*values_)[rows_[row][slot]].folded;
      std::vector<std::uint16_t>& indexes = set_indexes_[slot];
      if (value >= indexes.size()) indexes.resize(value + 1UZ);
      if (indexes[value] == 0) {
        indexes[value] = static_cast<std::uint16_t>(row_sets_.size() / word_count_);
        row_sets_.resize(row_sets_.size() + word_count_);
      }
      insert_row(indexes[value], row);
    }
  }
}

// As in ConvLab-3, a hospital is found by its department alone, and `dontcare` is no department.
bool Table::is_ignored(SlotValue constraint) const {
  if (constraint.value == literal::empty) return true;
  return domain_ == Domain::hospital ? constraint.slot != Slot::department : constraint.value == literal::dontcare;
}

bool Table::is_satisfied(const Row& row, SlotValue constraint) const {
  const Value cell = row[constraint.slot];
  if (ValueTable::is_time_bound(constraint.slot)) {
    return !values_->is_outside_bound(constraint.slot, constraint.value, cell);
  }
  return cell == literal::empty || cell == literal::question ||
         (*values_)[cell].folded == (*values_)[constraint.value].folded;
}

bool Table::is_match(std::size_t row, Constraints constraints) const {
  return std::ranges::all_of(constraints, [&](SlotValue constraint) {
    return is_ignored(constraint) || is_satisfied(rows_[row], constraint);
  });
}

std::size_t Table::find_rows(Constraints constraints, std::span<RowIndex> rows, std::size_t limit) const {
  if (domain_ == Domain::police || domain_ == Domain::taxi) {
    if (!rows.empty()) rows.front() = 0;
    return 1;
  }
  StaticVector<const std::uint64_t*, max_constraints> sets;
  ConstraintList unindexed;
  for (const SlotValue constraint : constraints) {
    if (is_ignored(constraint)) continue;
    const std::vector<std::uint16_t>& indexes = set_indexes_[constraint.slot];
    if (indexes.empty()) {
      unindexed.push_back(constraint);
      continue;
    }
    const StoredValue value = (*values_)[constraint.value].folded;
    if (value >= indexes.size()) return 0;
    sets.push_back(&row_sets_[indexes[value] * word_count_]);
  }

  std::size_t count = 0;
  for (std::size_t word = 0; word < word_count_ && count < limit; ++word) {
    std::uint64_t candidates = row_sets_[word_count_ + word];
    for (const std::uint64_t* set : sets) candidates &= set[word];
    for (; candidates != 0 && count < limit; candidates &= candidates - 1) {
      if (count >= rows.size() && unindexed.empty()) {
        count += static_cast<std::size_t>(std::popcount(candidates));
        break;
      }
      const std::size_t row = (64 * word) + static_cast<std::size_t>(std::countr_zero(candidates));
      const auto is_row_valid = [&](SlotValue constraint) { return is_satisfied(rows_[row], constraint); };
      if (!std::ranges::all_of(unindexed, is_row_valid)) continue;
      if (count < rows.size()) rows[count] = static_cast<RowIndex>(row);
      ++count;
    }
  }
  return std::min(count, limit);
}

}  // namespace dialgym::multiwoz
