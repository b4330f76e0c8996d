#pragma once

#include <array>
#include <optional>

#include "bindings.hpp"

namespace dialgym::host::python {

// Allocates matrices of one shape. The first write to a new page faults, which takes as long as simulating a turn, so
// the pool reuses a matrix once nothing else refers to it. Needs the GIL.
class ArrayPool {
 public:
  ArrayPool(std::size_t row_count, std::size_t width) : row_count_(row_count), width_(width) {}

  // Uninitialised.
  Array<float> allocate() {
    if (row_count_ * width_ * sizeof(float) < min_pooled_bytes) return Array<float>({row_count_, width_});
    for (const std::optional<Array<float>>& slot : slots_) {
      if (slot && Py_REFCNT(slot->object.ptr()) == 1) return create_view(*slot);
    }
    next_slot_ = (next_slot_ + 1) % slots_.size();
    return create_view(slots_[next_slot_].emplace(Shape{row_count_, width_}));
  }

 private:
  static constexpr std::size_t min_pooled_bytes = std::size_t{64} << 10;

  // The caller may change a view's shape and flags. Every array derived from it refers to the same base.
  static Array<float> create_view(Array<float> array) {
    array.object = array.object.attr("view")();
    return array;
  }

  std::size_t row_count_, width_;
  std::array<std::optional<Array<float>>, 4> slots_;
  std::size_t next_slot_ = 0;
};

}  // namespace dialgym::host::python
