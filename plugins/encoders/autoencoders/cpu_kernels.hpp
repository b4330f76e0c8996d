// Single-threaded float32 kernels. LibTorch's sampling is slower, and so are its MKL products on AMD processors.
#pragma once

#include <cstdint>
#include <span>

#include <dialgym/random.hpp>

namespace dialgym::autoencoders {

// One of the two strides is 1.
struct MatrixView {
  const float* data;
  std::int64_t row_count;
  std::int64_t column_count;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

// output = left * right, plus `biases` in each row unless it is null. `output` is row-major and contiguous.
void multiply_dense_matrices(const MatrixView& left, const MatrixView& right, const float* biases, float* output);
// The same, skipping the zeros of `left`. `right.column_stride` must be 1.
void multiply_sparse_matrix(const MatrixView& left, const MatrixView& right, const float* biases, float* output);

void apply_tanh(std::span<float> values);

// Independent samples of N(0, deviation^2).
void fill_normal(std::span<float> values, float deviation, Random& random);
// Each value is 0 with probability `dropout`, and otherwise 1 / (1 - dropout).
void fill_dropout_mask(std::span<float> values, float dropout, Random& random);

}  // namespace dialgym::autoencoders
