#include "slot_filling/database.hpp"

#include <algorithm>
#include <utility>

namespace dialgym::slot_filling {

Database::Database(const Vocabulary& vocabulary, std::vector<Value> cells)
    : size_(cells.size() / vocabulary.slots.size()),
      block_count_((size_ + 63) / 64),
      width_(vocabulary.slots.size()),
      cells_(std::move(cells)),
      rows_by_name_(vocabulary.slots[vocabulary.name_slot].size()) {
  for (Row row = 0; row < size_; ++row) rows_by_name_[cell(row, vocabulary.name_slot)].push_back(row);
  for (const SlotVocabulary& values : vocabulary.slots) {
    const auto slot = static_cast<SlotId>(first_set_.size());
    first_set_.push_back(sets_.size());
    if (!values.is_constraint()) continue;
    constraint_slots_ |= slot_bit(slot);
    sets_.resize(sets_.size() + (values.size() * block_count()));
    for (Row row = 0; row < size_; ++row) {
      for (const Value value : {dontcare, cell(row, slot)}) {
        sets_[first_set_[slot] + (value * block_count()) + (row / 64)] |= std::uint64_t{1} << (row % 64);
      }
    }
  }
}

bool Database::rows_differ(const std::uint64_t* rows, SlotSet slots) const {
  std::size_t first_block = 0;
  while (rows[first_block] == 0) ++first_block;
  const auto first_row =
      static_cast<Row>((64 * first_block) + static_cast<std::size_t>(std::countr_zero(rows[first_block])));
  while (slots != 0) {
    const SlotId slot = pop_first_slot(slots);
    const std::uint64_t* const same_value_rows = rows_with({slot, cell(first_row, slot)});
    for (std::size_t block = first_block; block < block_count_; ++block) {
      if ((rows[block] & ~same_value_rows[block]) != 0) return true;
    }
  }
  return false;
}

Search::Search(const Database& database) : database_(&database) {
  results_[0] = {static_cast<std::uint16_t>(database.size()),
                 database.rows_differ(database.all_rows(), database.constraint_slots())};
}

void Search::update(std::span<const Item> constraints) {
  const Item* const first_new = std::to_address(std::ranges::mismatch(constraints_, constraints).in2);
  if (first_new == std::to_address(constraints.end())) {
    return constraints_.erase(constraints_.begin() + constraints.size(), constraints_.end());
  }
  const Database& database = *database_;
  const std::size_t block_count = database.block_count();
  std::array<std::uint64_t, (max_rows + 63) / 64> rows;
  const std::uint64_t* previous_rows = database.all_rows();
  SlotSet other_slots = database.constraint_slots();
  constraints_.clear();
  for (const Item& constraint : constraints) {
    const std::uint64_t* const allowed = database.rows_with(constraint);
    int count = 0;
    for (std::size_t block = 0; block < block_count; ++block) {
      rows[block] = previous_rows[block] & allowed[block];
      count += std::popcount(rows[block]);
    }
    previous_rows = rows.data();
    other_slots &= ~slot_bit(constraint.slot);
    constraints_.push_back(constraint);
    if (&constraint < first_new) continue;
    results_[constraints_.size()] = {static_cast<std::uint16_t>(count),
                                     count > 1 && database.rows_differ(rows.data(), other_slots)};
  }
}

}  // namespace dialgym::slot_filling
