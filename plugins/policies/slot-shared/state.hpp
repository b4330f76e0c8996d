// The network's input for one decision, in a layout that does not depend on the domain.
#pragma once

#include <cstddef>
#include <span>

namespace dialgym::slot_shared {

// The sizes that all domains of one family share. They differ only in their slot count.
struct Shape {
  std::size_t general_width = 0;
  std::size_t slot_width = 0;
  std::size_t general_actions = 0;
  std::size_t slot_actions = 0;  // Per slot.

  bool operator==(const Shape&) const = default;

  // A state's general inputs come first, then each slot's. Its actions have the same order.
  std::size_t inputs(std::size_t slot_count) const { return general_width + (slot_count * slot_width); }
  std::size_t actions(std::size_t slot_count) const { return general_actions + (slot_count * slot_actions); }
  // A state's data is its inputs, then its action mask.
  std::size_t width(std::size_t slot_count) const { return inputs(slot_count) + actions(slot_count); }
};

struct State {
  const float* data;
  std::size_t slots;

  std::span<const float> mask(const Shape& shape) const { return {data + shape.inputs(slots), shape.actions(slots)}; }
};

// A regression target for one action's value.
struct Sample {
  State state;
  std::size_t action;
  float target;
};

}  // namespace dialgym::slot_shared
