// A SIMD scan of vectors whose entries are mostly 0. The including target must link xsimd.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <xsimd/xsimd.hpp>

namespace dialgym::nn {

// Calls `function` with each index in [begin, end) where the sum of the float `vectors` is not 0, in ascending order.
void visit_nonzero_indices(std::size_t begin, std::size_t end, const auto& function, const auto*... vectors) {
  using FloatBatch = xsimd::batch<float, xsimd::avx2>;
  std::size_t index = begin;
  for (; index + FloatBatch::size <= end; index += FloatBatch::size) {
    const FloatBatch sums = (FloatBatch::load_unaligned(vectors + index) + ...);
    for (std::uint64_t mask = (sums != FloatBatch(0.0F)).mask(); mask != 0; mask &= mask - 1) {
      function(index + static_cast<std::size_t>(std::countr_zero(mask)));
    }
  }
  for (; index < end; ++index) {
    if ((vectors[index] + ...) != 0) function(index);
  }
}

}  // namespace dialgym::nn
