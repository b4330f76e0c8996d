// The entities of each domain, and queries on them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "multiwoz/values.hpp"

namespace dialgym::multiwoz {

inline constexpr std::size_t max_columns = 16;
inline constexpr std::size_t max_constraints = 16;

using Constraints = std::span<const SlotValue>;
using ConstraintList = StaticVector<SlotValue, max_constraints>;
using RowIndex = std::uint16_t;

// A missing column has an empty cell.
using Row = PerSlot<StoredValue>;
// A row's columns in the order of its file. One that is no slot is Slot::none.
using Columns = StaticVector<Slot, max_columns>;

class Table {
 public:
  // Keeps a pointer to `values`.
  void initialize(Domain domain, const ValueTable& values);
  // Appends the column Ref in a domain that has it.
  void append_row(Row row, Columns columns);
  // Call it after the last row.
  void build_index();

  std::size_t size() const { return rows_.size(); }
  const Row& operator[](std::size_t row) const { return rows_[row]; }
  const Columns& get_columns(std::size_t row) const { return columns_[row]; }

  // Returns the number of matching rows, up to `limit`, and writes the first of them to `rows`, as many as fit.
  // Police and taxi match with their first row whatever the constraints are.
  std::size_t find_rows(Constraints constraints, std::span<RowIndex> rows, std::size_t limit = SIZE_MAX) const;
  bool has_match(Constraints constraints) const { return find_rows(constraints, {}, 1) > 0; }
  bool is_match(std::size_t row, Constraints constraints) const;

 private:
  bool is_ignored(SlotValue constraint) const;
  bool is_satisfied(const Row& row, SlotValue constraint) const;

  Domain domain_{};
  const ValueTable* values_ = nullptr;
  std::vector<Row> rows_;
  std::vector<Columns> columns_;
  std::size_t word_count_ = 0;
  // Sets of rows, of word_count_ words each. Set 0 is empty, and set 1 has every row.
  std::vector<std::uint64_t> row_sets_;
  // For a search slot that is compared by equality: the set of rows of each folded value.
  PerSlot<std::vector<std::uint16_t>> set_indexes_;
};

using Database = PerDomain<Table>;

}  // namespace dialgym::multiwoz
