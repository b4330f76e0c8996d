#include "sparse_matrix.hpp"

#include <algorithm>
#include <cstring>

namespace dialgym::host {

void SparseMatrix::add_row(std::span<const float> dense) {
  // Most entries are 0, so one comparison skips a whole block of them.
  constexpr std::size_t block_size = 8;
  constexpr float zeros[block_size]{};
  for (std::size_t begin = 0; begin < dense.size(); begin += block_size) {
    const std::size_t end = std::min(begin + block_size, dense.size());
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): -0 only takes the slow path.
    if (end - begin == block_size && std::memcmp(&dense[begin], zeros, sizeof zeros) == 0) continue;
    for (std::size_t column = begin; column < end; ++column) {
      if (dense[column] == 0) continue;
      columns_.push_back(static_cast<std::int32_t>(column));
      values_.push_back(dense[column]);
    }
  }
  offsets_.push_back(values_.size());
}

void SparseMatrix::append(const SparseMatrix& other) {
  for (const std::size_t offset : std::span(other.offsets_).subspan(1)) offsets_.push_back(values_.size() + offset);
  columns_.append_range(other.columns_);
  values_.append_range(other.values_);
}

void SparseMatrix::clear() {
  offsets_.resize(1);
  columns_.clear();
  values_.clear();
}

}  // namespace dialgym::host
