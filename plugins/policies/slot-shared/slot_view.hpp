// Partitions a task's features and actions into those of each slot and the general ones.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <dialgym/spec.hpp>

#include "state.hpp"

namespace dialgym::slot_shared {

class SlotView {
 public:
  // Without `share`, everything is general.
  SlotView(const TaskSpec& task, const Layout& features, bool share);

  const Shape& shape() const { return shape_; }
  std::size_t slot_count() const { return slot_count_; }
  std::size_t width() const { return shape_.width(slot_count_); }
  bool is_general_action(std::size_t action_index) const { return action_index < shape_.general_actions; }

  // The returned state points into `buffer`, which has width() entries.
  State write_state(std::span<const float> features, std::span<const std::uint8_t> mask, std::span<float> buffer) const;
  // For each of the task's actions, its index among a state's actions.
  std::span<const std::size_t> action_indices() const { return action_indices_; }

 private:
  struct Segment {
    Group group;
    std::size_t offset;  // Into the state.
    std::size_t width;
  };

  Shape shape_;
  std::size_t slot_count_ = 0;
  std::vector<Segment> segments_;
  std::vector<std::size_t> action_indices_;
};

}  // namespace dialgym::slot_shared
