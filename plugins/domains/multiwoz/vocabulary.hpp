// The delexicalised items that are the entries of the state vector, and the system's actions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "multiwoz/schema.hpp"

namespace dialgym::multiwoz {

inline constexpr std::size_t user_tuple_count = 79;
inline constexpr std::size_t system_tuple_count = 208;
inline constexpr std::size_t max_rank = 5;

struct Tuple {
  Intent intent;
  Domain domain;
  Slot slot;
  std::uint8_t rank;  // From 1; 0 for a request and for the slot `none`.
};

class TupleVocabulary {
 public:
  // The tuples must come in sorted order.
  void append(Tuple tuple);

  std::size_t size() const { return tuples_.size(); }
  const Tuple& operator[](std::size_t index) const { return tuples_[index]; }
  // "hotel/inform/price range/1"
  std::string format_name(std::size_t index) const;

  // The index of the tuple of the lowest rank, or -1.
  std::int32_t find(Intent intent, Domain domain, Slot slot) const {
    const Range range = ranges_[domain][intent][slot];
    return range.count == 0 ? -1 : range.first;
  }

  // Sets the entries of a turn's tuples to 1. All must be 0 before.
  void vectorize(Items turn, std::span<float> entries) const {
    for (const Item& item : turn) {
      const Range range = ranges_[item.domain][item.intent][item.slot];
      for (float& entry : entries.subspan(range.first, range.count)) {
        if (std::exchange(entry, 1.0F) == 0) break;
      }
    }
  }

 private:
  // The tuples that differ only in their rank.
  struct Range {
    std::uint8_t first, count;
  };

  std::vector<Tuple> tuples_;
  PerDomain<EnumArray<Intent, PerSlot<Range>, intent_count>> ranges_;
};

}  // namespace dialgym::multiwoz
