#include "cpu_kernels.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <vector>

#include <Eigen/Core>
#include <xsimd/xsimd.hpp>

#include "nn/nonzero_indices.hpp"

namespace dialgym::autoencoders {
namespace {

using RowMajorMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using OutputMap = Eigen::Map<RowMajorMatrix>;
using FloatBatch = xsimd::batch<float, xsimd::fma3<xsimd::avx2>>;

// Calls `function` with an Eigen map of the view's storage order.
void visit_matrix(const MatrixView& view, const auto& function) {
  if (view.column_stride == 1 && view.row_stride >= view.column_count) {
    function(RowMajorMatrix::Map(view.data, view.row_count, view.column_count, Eigen::OuterStride<>(view.row_stride)));
  } else {
    function(
        Eigen::MatrixXf::Map(view.data, view.row_count, view.column_count, Eigen::OuterStride<>(view.column_stride)));
  }
}

// A nonzero value of the left matrix, and the row of the right matrix that it multiplies.
struct SparseTerm {
  float factor;
  const float* row;
};

// Adds `terms` to `BatchCount` SIMD batches of `output` at a time, in registers, from `column` on while they fit.
// Returns the first column that it did not update.
template <std::size_t BatchCount>
std::size_t add_sparse_terms(std::span<const SparseTerm> terms, std::span<float> output, std::size_t column) {
  constexpr std::size_t width = FloatBatch::size;
  for (; column + (BatchCount * width) <= output.size(); column += BatchCount * width) {
    std::array<FloatBatch, BatchCount> sums;
#pragma GCC unroll 8
    for (std::size_t index = 0; index < BatchCount; ++index) {
      sums[index] = FloatBatch::load_unaligned(&output[column + (index * width)]);
    }
    for (const auto& [factor, row] : terms) {
#pragma GCC unroll 8
      for (std::size_t index = 0; index < BatchCount; ++index) {
        sums[index] =
            xsimd::fma(FloatBatch(factor), FloatBatch::load_unaligned(row + column + (index * width)), sums[index]);
      }
    }
#pragma GCC unroll 8
    for (std::size_t index = 0; index < BatchCount; ++index) {
      sums[index].store_unaligned(&output[column + (index * width)]);
    }
  }
  return column;
}

void add_row_major_sparse_product(const MatrixView& left, const MatrixView& right, OutputMap& result) {
  const auto inner_size = static_cast<std::size_t>(left.column_count);
  std::vector<SparseTerm> term_buffer(inner_size);
  for (std::int64_t row = 0; row < left.row_count; ++row) {
    const float* const factors = left.data + (row * left.row_stride);
    std::size_t term_count = 0;
    const auto append_term = [&](std::size_t inner) {
      term_buffer[term_count++] = {factors[inner], right.data + (static_cast<std::int64_t>(inner) * right.row_stride)};
    };
    nn::visit_nonzero_indices(0, inner_size, append_term, factors);
    const std::span terms = std::span(term_buffer).first(term_count);
    const std::span output(result.row(row).data(), static_cast<std::size_t>(result.cols()));
    std::size_t column = add_sparse_terms<8>(terms, output, 0);
    for (column = add_sparse_terms<1>(terms, output, column); column < output.size(); ++column) {
      for (const SparseTerm& term : terms) output[column] += term.factor * term.row[column];
    }
  }
}

void add_column_major_sparse_product(const MatrixView& left, const MatrixView& right, OutputMap& result) {
  const std::int64_t width = right.column_count;
  for (std::int64_t inner = 0; inner < left.column_count; ++inner) {
    const float* const factors = left.data + (inner * left.column_stride);
    const float* const right_row = right.data + (inner * right.row_stride);
    const auto add_term = [&](std::size_t row) {
      const float factor = factors[row];
      float* const output = result.row(static_cast<Eigen::Index>(row)).data();
#pragma GCC unroll 4
      for (std::int64_t column = 0; column < width; ++column) output[column] += factor * right_row[column];
    };
    nn::visit_nonzero_indices(0, static_cast<std::size_t>(left.row_count), add_term, factors);
  }
}

OutputMap fill_with_biases(const MatrixView& left, const MatrixView& right, const float* biases, float* output) {
  OutputMap result(output, left.row_count, right.column_count);
  if (biases == nullptr) {
    result.setZero();
  } else {
    for (auto row : result.rowwise()) row = Eigen::RowVectorXf::Map(biases, right.column_count);
  }
  return result;
}

}  // namespace

void multiply_dense_matrices(const MatrixView& left, const MatrixView& right, const float* biases, float* output) {
  auto result = fill_with_biases(left, right, biases, output);
  visit_matrix(left, [&](const auto& left_matrix) {
    visit_matrix(right, [&](const auto& right_matrix) { result.noalias() += left_matrix * right_matrix; });
  });
}

void multiply_sparse_matrix(const MatrixView& left, const MatrixView& right, const float* biases, float* output) {
  auto result = fill_with_biases(left, right, biases, output);
  if (left.column_stride == 1) {
    add_row_major_sparse_product(left, right, result);
  } else {
    add_column_major_sparse_product(left, right, result);
  }
}

void apply_tanh(std::span<float> values) {
  auto array = Eigen::ArrayXf::Map(values.data(), std::ssize(values));
  array = array.tanh();
}

void fill_normal(std::span<float> values, float deviation, Random& random) {
  // The Box-Muller transform, on blocks of pairs.
  constexpr std::size_t pair_count = 64;
  using HalfBlock = Eigen::Array<float, pair_count, 1>;
  for (std::size_t first = 0; first < values.size(); first += 2 * pair_count) {
    Eigen::Array<std::int32_t, pair_count, 1> radius_bits;
    Eigen::Array<std::int32_t, pair_count, 1> angle_bits;
    for (Eigen::Index pair = 0; pair < radius_bits.size(); ++pair) {
      const std::uint64_t bits = random();
      radius_bits[pair] = static_cast<std::int32_t>(bits >> 40) + 1;  // From 1 to 2^24.
      angle_bits[pair] = static_cast<std::int32_t>(bits & 0xffffff);
    }
    const HalfBlock radii = deviation * (-2 * (radius_bits.cast<float>() * 0x1p-24F).log()).sqrt();
    const HalfBlock angles = angle_bits.cast<float>() * (0x1p-23F * std::numbers::pi_v<float>);
    Eigen::Array<float, pair_count, 2> block;
    block.col(0) = radii * angles.cos();
    block.col(1) = radii * angles.sin();
    std::copy_n(block.data(), std::min(2 * pair_count, values.size() - first), &values[first]);
  }
}

void fill_dropout_mask(std::span<float> values, float dropout, Random& random) {
  const std::array outcomes{0.0F, 1 / (1 - dropout)};
  const auto threshold = static_cast<std::uint64_t>(dropout * 0x1p64F);
  for (float& value : values) value = outcomes[static_cast<std::size_t>(random() >= threshold)];
}

}  // namespace dialgym::autoencoders
