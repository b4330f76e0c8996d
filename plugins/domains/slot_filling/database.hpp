// A domain's rows, and searches of them as bitsets.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "dialogue/vocabulary.hpp"
#include "slot_filling/domain_data.hpp"

namespace dialgym::slot_filling {

using namespace dialogue;

using Row = std::uint32_t;
using Slots = boost::container::static_vector<SlotId, max_slots>;
using Constraints = boost::container::static_vector<Item, max_constraint_slots + 2>;  // Two may be on name.

class Database {
 public:
  Database() = default;
  // `cells` has a value for each slot of each row.
  Database(const Vocabulary& vocabulary, std::vector<Value> cells);

  std::size_t size() const { return size_; }
  std::size_t block_count() const { return block_count_; }  // The 64-bit words of a row bitset.
  SlotSet constraint_slots() const { return constraint_slots_; }
  Value cell(Row row, SlotId slot) const { return cells_[(row * width_) + slot]; }
  std::span<const Row> rows_with_name(Value name) const { return rows_by_name_[name]; }
  // The row bitset for an item of a constraint slot. Every row matches dontcare.
  const std::uint64_t* rows_with(Item item) const {
    return &sets_[first_set_[item.slot] + (item.value * block_count())];
  }
  // Whether the row has the value of every item. The items may be of any slots, and dontcare matches every cell.
  bool matches(Row row, std::span<const Item> constraints) const {
    return std::ranges::all_of(constraints,
                               [&](Item item) { return item.value == dontcare || item.value == cell(row, item.slot); });
  }
  // Calls `visit` on each row that meets the items of constraint slots, in order, until it returns true. Returns
  // whether it did.
  bool any_match(std::span<const Item> constraints, auto visit) const {
    for (std::size_t block = 0; block < block_count(); ++block) {
      std::uint64_t rows = all_rows()[block];
      for (const Item item : constraints) rows &= rows_with(item)[block];
      for (; rows != 0; rows &= rows - 1) {
        if (visit(static_cast<Row>((64 * block) + static_cast<std::size_t>(std::countr_zero(rows))))) return true;
      }
    }
    return false;
  }
  const std::uint64_t* all_rows() const { return sets_.data(); }  // The first constraint slot's bitset for dontcare.
  // Whether the rows of a bitset, of which there is at least one, differ on any of these constraint slots.
  bool rows_differ(const std::uint64_t* rows, SlotSet slots) const;

 private:
  std::size_t size_ = 0;
  std::size_t block_count_ = 0;
  std::size_t width_ = 0;
  SlotSet constraint_slots_ = 0;
  std::vector<Value> cells_;
  std::vector<std::vector<Row>> rows_by_name_;
  std::vector<std::size_t> first_set_;
  std::vector<std::uint64_t> sets_;
};

// The number of rows that match each prefix of a list of constraints. Results of an unchanged prefix are reused.
class Search {
 public:
  struct Result {
    std::uint16_t count = 0;
    bool discriminable = false;  // The rows differ on a constraint slot that the prefix does not name.
  };
  static_assert(max_rows <= UINT16_MAX);

  explicit Search(const Database& database);

  void update(std::span<const Item> constraints);
  // For the first `length` constraints, or all if there are fewer.
  Result result(std::size_t length = SIZE_MAX) const { return results_[std::min(length, constraints_.size())]; }

  // The functions below refer to the rows that match all constraints.
  bool is_unconstrained() const {
    return std::ranges::all_of(constraints_, [](Item item) { return item.value == dontcare; });
  }
  bool matches(Row row) const { return database_->matches(row, constraints_); }
  // Calls `visit` on each in order until it returns true. Returns whether it did.
  bool any_row(auto visit) const { return database_->any_match(constraints_, visit); }
  Row first_row() const {
    Row first = 0;
    any_row([&](Row row) {
      first = row;
      return true;
    });
    return first;
  }

 private:
  const Database* database_;
  SmallVector<Item, 6> constraints_;
  std::array<Result, max_constraint_slots + 1> results_{};
};

}  // namespace dialgym::slot_filling
