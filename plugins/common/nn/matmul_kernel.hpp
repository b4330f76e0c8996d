// The register-tiled kernel of add_matmul. Each output element is one chain of fused multiply-adds in input order, so
// every SIMD width and tile size rounds identically.
#pragma once

#include <cstddef>

#include <xsimd/xsimd.hpp>

#include "nn/simd_kernels.hpp"

namespace dialgym::nn {

// output += matrix * input, for `TileRows` rows of output. It takes raw pointers so that the AVX-512 instantiation
// emits no inline function, such as a member of std::span, that the linker could choose for all callers.
template <class Architecture, std::size_t TileRows>
void add_matmul_tile(StridedMatrix matrix, const Block* input, std::size_t input_rows, Block* output) {
  using Batch = xsimd::batch<float, Architecture>;
  constexpr std::size_t batches_per_row = block_size / Batch::size;
  constexpr std::size_t accumulator_count = TileRows * batches_per_row;
  auto* const tile = reinterpret_cast<float*>(output);

  Batch accumulators[accumulator_count];
#pragma GCC unroll 16
  for (std::size_t index = 0; index < accumulator_count; ++index) {
    accumulators[index] = Batch::load_aligned(tile + (index * Batch::size));
  }
  for (const Block* row = input; row != input + input_rows; ++row, matrix.data += matrix.column_stride) {
#pragma GCC unroll 16
    for (std::size_t index = 0; index < accumulator_count; ++index) {
      const float* const values = reinterpret_cast<const float*>(row) + (index % batches_per_row * Batch::size);
      accumulators[index] = xsimd::fma(Batch(matrix.data[index / batches_per_row * matrix.row_stride]),
                                       Batch::load_aligned(values), accumulators[index]);
    }
  }
#pragma GCC unroll 16
  for (std::size_t index = 0; index < accumulator_count; ++index) {
    accumulators[index].store_aligned(tile + (index * Batch::size));
  }
}

inline constexpr std::size_t avx512_tile_rows = 8;

// Compiled with -mavx512f: call it only on a processor that has AVX-512F.
void add_matmul_tile_avx512(StridedMatrix matrix, const Block* input, std::size_t input_rows, Block* output);

}  // namespace dialgym::nn
