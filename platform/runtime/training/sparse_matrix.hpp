#pragma once

#include <span>
#include <vector>

#include <dialgym/rows.hpp>

namespace dialgym::host {

// Compressed sparse rows.
class SparseMatrix {
 public:
  void add_row(std::span<const float> dense);
  void append(const SparseMatrix& other);
  void clear();
  // NULLs if no row was added.
  SparseRows view() const {
    return offsets_.size() == 1 ? SparseRows{} : SparseRows{{offsets_.data(), columns_.data(), values_.data()}};
  }

 private:
  std::vector<std::size_t> offsets_{0};
  std::vector<std::int32_t> columns_;
  std::vector<float> values_;
};

}  // namespace dialgym::host
