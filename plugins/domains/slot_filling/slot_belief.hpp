// What decisions need of one informable slot's distribution: its most probable entries.
#pragma once

#include <algorithm>
#include <utility>

#include "slot_filling/domain.hpp"

namespace dialgym::slot_filling {

struct Belief {
  Value value;
  double probability;
};

class SlotBelief {
 public:
  SlotBelief() = default;
  // Of a slot that has not been mentioned. To rank a distribution, call add_value for its values, and then finish.
  explicit SlotBelief(const SlotMetadata& metadata)
      : first_(metadata.ranking_start[0]), second_(metadata.ranking_start[1]) {}

  void add_value(Value value, double probability, const SlotMetadata& metadata) {
    if (probability == first_probability_ || probability == second_probability_) [[unlikely]] {
      if (probability > 0) add_tied_value(value, probability, metadata);
      return;
    }
    const bool is_first = probability > first_probability_;
    second_ = probability > second_probability_ ? value : second_;
    second_ = is_first ? first_ : second_;
    first_ = is_first ? value : first_;
    top_ = is_first ? value : top_;
    second_probability_ = std::max(second_probability_, std::min(first_probability_, probability));
    first_probability_ = std::max(first_probability_, probability);
  }
  void finish(double unmentioned, const SlotMetadata& metadata) {
    unmentioned_ = unmentioned;
    // The only value with a belief may be the one that ranks first without any.
    second_ = second_ == first_ ? metadata.ranking_start[1] : second_;
    if (unmentioned == first_probability_ && metadata.none_rank < metadata.top_rank[top_]) [[unlikely]]
      top_ = none;
    top_ = unmentioned > first_probability_ ? none : top_;
  }

  double unmentioned() const { return unmentioned_; }
  Belief top() const { return {top_, std::max(unmentioned_, first_probability_)}; }  // Its value may be `none`.
  // The two most probable values, even if their beliefs are 0.
  Belief first() const { return {first_, first_probability_}; }
  Belief second() const { return {second_, second_probability_}; }

 private:
  // The top entry has its own tie-breaking order.
  void add_tied_value(Value value, double probability, const SlotMetadata& metadata) {
    if (probability == first_probability_) {
      if (metadata.top_rank[value] < metadata.top_rank[top_]) top_ = value;
      if (metadata.ranking_rank[value] < metadata.ranking_rank[first_]) std::swap(value, first_);
    }
    if (probability > second_probability_ || metadata.ranking_rank[value] < metadata.ranking_rank[second_]) {
      second_ = value;
      second_probability_ = probability;
    }
  }

  double unmentioned_ = 1;
  double first_probability_ = 0;
  double second_probability_ = 0;
  Value first_ = 0, second_ = 0, top_ = none;
};

}  // namespace dialgym::slot_filling
