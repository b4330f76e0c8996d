// Views of the ABI's matrices.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mdspan>
#include <span>

#include "abi/encoder_training.h"

namespace dialgym {

template <class T>
using Rows = std::mdspan<T, std::dextents<std::size_t, 2>>;

template <class T>
std::span<T> row(Rows<T> rows, std::size_t index) {
  return {rows.data_handle() + (index * rows.extent(1)), rows.extent(1)};
}

// Rows that list only their nonzero entries.
struct SparseRows {
  dg_sparse_rows data{};

  // False for clean targets that the encoder did not ask for.
  explicit operator bool() const { return data.offsets != nullptr; }

  std::span<const std::int32_t> columns(std::size_t index) const {
    return {data.columns + data.offsets[index], data.columns + data.offsets[index + 1]};
  }
  std::span<const float> values(std::size_t index) const {
    return {data.values + data.offsets[index], data.values + data.offsets[index + 1]};
  }
  void expand(std::size_t index, std::span<float> dense) const {
    std::ranges::fill(dense, 0.0F);
    for (std::size_t at = data.offsets[index]; at < data.offsets[index + 1]; ++at) {
      dense[static_cast<std::size_t>(data.columns[at])] = data.values[at];
    }
  }
};

// Empty unless the encoder's requirements hold DG_NEEDS_HEARD_ACTS.
inline std::span<const dg_heard_item> row(dg_heard_turns heard, std::size_t index) {
  if (heard.offsets == nullptr) return {};
  return {heard.items + heard.offsets[index], heard.items + heard.offsets[index + 1]};
}

}  // namespace dialgym
