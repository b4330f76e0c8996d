#include "nn/matmul_kernel.hpp"

namespace dialgym::nn {

void add_matmul_tile_avx512(StridedMatrix matrix, const Block* input, std::size_t input_rows, Block* output) {
  add_matmul_tile<xsimd::avx512f, avx512_tile_rows>(matrix, input, input_rows, output);
}

}  // namespace dialgym::nn
