#include "sparse_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include <xsimd/xsimd.hpp>

namespace dialgym::slot_shared {
namespace {

using Eigen::Index;
using FloatBatch = xsimd::batch<float, xsimd::fma3<xsimd::avx2>>;
using MaskBatch = xsimd::batch<std::uint32_t, FloatBatch::arch_type>;

constexpr Index lane_count = FloatBatch::size;
constexpr Index mask_bits = 64;
// Eigen sums each entry with one accumulator only in whole panels of this many rows.
constexpr Index panel_rows = 24;
// An output column's accumulators must fit in the registers.
constexpr Index max_product_rows = 4 * panel_rows;
constexpr std::array<float, max_product_rows> zero_column{};

// output = bias + left * right. `left` and `output` are column-major, and `bias` is added to every column.
struct Product {
  Index rows, depth, columns;
  const float* left;
  const float* right;
  bool is_right_row_major = false;
  const float* bias = zero_column.data();
  bool applies_relu = false;
  float* output;
};

Index get_mask_count(Index depth) { return (depth + mask_bits - 1) / mask_bits; }

// Eigen adds the partial sum of each block of this many terms to the output. Returns 0 for a shape that the kernels
// here do not support.
Index get_block_depth(Index rows, Index depth, Index columns) {
  if (rows == 0 || rows % panel_rows != 0 || rows > max_product_rows || depth == 0 || columns < 2) return 0;
  Eigen::internal::computeProductBlockingSizes<float, float, 1>(depth, rows, columns, Index{1});
  return rows % panel_rows == 0 ? depth : 0;
}

// Writes get_mask_count(depth) masks for each column, with a bit for each of its first `depth` entries.
void find_column_major_nonzeros(const float* matrix, Index stride, Index depth, Index columns, std::uint64_t* masks) {
  const auto get_bits = [](const float* entries) { return (FloatBatch::load_unaligned(entries) != 0.0F).mask(); };
  for (Index column = 0; column < columns; ++column) {
    for (Index first = 0; first < depth; first += mask_bits) {
      const float* entries = matrix + (column * stride) + first;
      const Index count = std::min(mask_bits, depth - first);
      std::uint64_t mask = 0;
      Index index = 0;
      for (; index + lane_count <= count; index += lane_count) mask |= get_bits(entries + index) << index;
      if (index < count && depth >= lane_count) {
        mask |= get_bits(entries + count - lane_count) >> (index + lane_count - count) << index;
      } else {
        for (; index < count; ++index) mask |= static_cast<std::uint64_t>(entries[index] != 0) << index;
      }
      *masks++ = mask;
    }
  }
}

// The same for a row-major matrix of at least `lane_count` columns.
void find_row_major_nonzeros(const float* matrix, Index depth, Index columns, std::uint64_t* masks) {
  constexpr Index half_mask_bits = mask_bits / 2;
  const Index mask_count = get_mask_count(depth);
  std::fill_n(masks, columns * mask_count, 0);
  for (Index first = 0; first < depth; first += half_mask_bits) {
    for (Index next_column = 0; next_column < columns; next_column += lane_count) {
      const Index column = std::min(next_column, columns - lane_count);
      MaskBatch bits(0);
      for (Index row = std::min(depth, first + half_mask_bits) - 1; row >= first; --row) {
        const auto is_nonzero = FloatBatch::load_unaligned(matrix + (row * columns) + column) != 0.0F;
        bits = bits + bits - xsimd::bitwise_cast<std::uint32_t>(xsimd::bitwise_cast(is_nonzero));  // True is -1.
      }
      std::array<std::uint32_t, lane_count> lanes{};
      bits.store_unaligned(lanes.data());
      for (Index lane = 0; lane < lane_count; ++lane) {
        masks[((column + lane) * mask_count) + (first / mask_bits)] |= std::uint64_t{lanes[lane]}
                                                                       << (first % mask_bits);
      }
    }
  }
}

// The terms first..first+depth-1 of a product, and the masks of their nonzero factors in `right`.
struct TermBlock {
  Index first, depth;
  const std::uint64_t* masks;
};

// Computes `Columns` adjacent columns from the terms that are nonzero in any of them. A later block adds to the output
// of the earlier ones.
template <Index Rows, Index Columns>
[[gnu::always_inline]] inline void multiply_columns(const Product& product, const TermBlock& block,
                                                    Index first_column) {
  constexpr Index batch_count = Rows / lane_count;
  const Index row_stride = product.is_right_row_major ? product.columns : 1;
  const Index column_stride = product.is_right_row_major ? 1 : product.depth;
  const Index mask_count = get_mask_count(block.depth);
  std::array<std::array<FloatBatch, batch_count>, Columns> sums;
  for (auto& column_sums : sums) column_sums.fill(FloatBatch(0.0F));
  for (Index mask_index = 0; mask_index < mask_count; ++mask_index) {
    const Index first_term = block.first + (mask_index * mask_bits);
    std::uint64_t mask = 0;
    for (Index column = 0; column < Columns; ++column) {
      mask |= block.masks[((first_column + column) * mask_count) + mask_index];
    }
    for (; mask != 0; mask &= mask - 1) {
      const Index term = first_term + std::countr_zero(mask);
      const float* factors = product.right + (term * row_stride) + (first_column * column_stride);
      for (Index index = 0; index < batch_count; ++index) {
        const auto left = FloatBatch::load_unaligned(product.left + (term * Rows) + (index * lane_count));
        for (Index column = 0; column < Columns; ++column) {
          sums[column][index] = xsimd::fma(left, FloatBatch(factors[column * column_stride]), sums[column][index]);
        }
      }
    }
  }
  const bool is_last_block = block.first + block.depth == product.depth;
  const FloatBatch lower_bound(product.applies_relu && is_last_block ? 0 : -std::numeric_limits<float>::infinity());
#pragma GCC unroll 2
  for (Index column = 0; column < Columns; ++column) {
    float* output = product.output + ((first_column + column) * Rows);
    const float* addend = block.first == 0 ? product.bias : output;
#pragma GCC unroll 12
    for (Index index = 0; index < batch_count; ++index) {
      const FloatBatch sum = sums[column][index] + FloatBatch::load_unaligned(addend + (index * lane_count));
      xsimd::max(sum, lower_bound).store_unaligned(output + (index * lane_count));
    }
  }
}

// The arguments are copies, so that stores to the output cannot alias them.
template <Index Rows>
void multiply_block(const Product product, const TermBlock block) {
  Index column = 0;
  // One short column has too few accumulators to hide the latency of a multiply-add.
  if constexpr (2 * Rows <= max_product_rows) {
    for (; column + 2 <= product.columns; column += 2) multiply_columns<Rows, 2>(product, block, column);
  }
  for (; column < product.columns; ++column) multiply_columns<Rows, 1>(product, block, column);
}

void multiply(const Product& product, Index block_depth, std::vector<std::uint64_t>& masks) {
  constexpr std::array kernels{multiply_block<panel_rows>, multiply_block<2 * panel_rows>,
                               multiply_block<3 * panel_rows>, multiply_block<max_product_rows>};
  masks.resize(std::max(masks.size(), static_cast<std::size_t>(product.columns * get_mask_count(block_depth))));
  for (Index first = 0; first < product.depth; first += block_depth) {
    const Index depth = std::min(block_depth, product.depth - first);
    if (product.is_right_row_major) {
      find_row_major_nonzeros(product.right + (first * product.columns), depth, product.columns, masks.data());
    } else {
      find_column_major_nonzeros(product.right + first, product.depth, depth, product.columns, masks.data());
    }
    kernels.at((product.rows / panel_rows) - 1)(product, {first, depth, masks.data()});
  }
}

float* reserve_floats(Eigen::VectorXf& buffer, Index count) {
  if (buffer.size() < count) buffer.resize(count);
  return buffer.data();
}

}  // namespace

void SparseKernels::forward(const Linear& layer, Linear::Parameters parameters, const Matrix& input, Matrix& output,
                            Activation activation) {
  const Index block_depth = get_block_depth(layer.output_size, layer.input_size, input.cols());
  if (block_depth == 0) {
    layer.forward(parameters, input, output);
    if (activation == Activation::relu) nn::apply_relu(output);
    return;
  }
  const float* weights = parameters.data() + layer.offset;
  // Loads that cross cache lines cost more than an aligned copy, unless the batch is small.
  constexpr Index min_columns_for_copy = 32;
  if (input.cols() >= min_columns_for_copy && !xsimd::is_aligned<FloatBatch::arch_type>(weights)) {
    const Index count = layer.output_size * layer.input_size;
    std::copy_n(weights, count, reserve_floats(packed_weights_, count));
    weights = packed_weights_.data();
  }
  output.resize(layer.output_size, input.cols());
  multiply({.rows = layer.output_size,
            .depth = layer.input_size,
            .columns = input.cols(),
            .left = weights,
            .right = input.data(),
            .bias = parameters.data() + layer.bias_offset(),
            .applies_relu = activation == Activation::relu,
            .output = output.data()},
           block_depth, nonzero_masks_);
}

void SparseKernels::compute_parameter_gradient(const Linear& layer, const Matrix& input, const Matrix& output_gradient,
                                               std::span<float> gradient) {
  const Index block_depth = get_block_depth(layer.output_size, input.cols(), layer.input_size);
  if (block_depth == 0 || layer.input_size < lane_count) {
    return layer.compute_parameter_gradient(input, output_gradient, gradient);
  }
  multiply({.rows = layer.output_size,
            .depth = input.cols(),
            .columns = layer.input_size,
            .left = output_gradient.data(),
            .right = input.data(),
            .is_right_row_major = true,
            .output = gradient.data() + layer.offset},
           block_depth, nonzero_masks_);
  Linear::Vector::Map(gradient.data() + layer.bias_offset(), layer.output_size).noalias() =
      output_gradient * Linear::Vector::Ones(output_gradient.cols());
}

void SparseKernels::backward_through_relu(const Linear& layer, Linear::Parameters parameters,
                                          const Linear::MatrixView& input, const Matrix& output_gradient,
                                          Matrix& input_gradient, Index first_input) {
  const Index block_depth = get_block_depth(input.rows(), layer.output_size, input.cols());
  if (block_depth == 0) {
    return layer.backward_through_relu(parameters, input, output_gradient, input_gradient, first_input);
  }
  const float* weights = parameters.data() + layer.offset + (first_input * layer.output_size);
  float* transposed = reserve_floats(packed_weights_, input.rows() * layer.output_size);
  const Index tiled_rows = layer.output_size / lane_count * lane_count;
  for (Index column = 0; column < input.rows(); column += lane_count) {
    for (Index row = 0; row < tiled_rows; row += lane_count) {
      std::array<FloatBatch, lane_count> tile;
      for (Index lane = 0; lane < lane_count; ++lane) {
        tile[lane] = FloatBatch::load_unaligned(weights + ((column + lane) * layer.output_size) + row);
      }
      xsimd::transpose(tile.data(), tile.data() + lane_count);
      for (Index lane = 0; lane < lane_count; ++lane) {
        tile[lane].store_unaligned(transposed + ((row + lane) * input.rows()) + column);
      }
    }
  }
  for (Index row = tiled_rows; row < layer.output_size; ++row) {
    for (Index column = 0; column < input.rows(); ++column) {
      transposed[(row * input.rows()) + column] = weights[(column * layer.output_size) + row];
    }
  }
  input_gradient.resize(input.rows(), input.cols());
  multiply({.rows = input.rows(),
            .depth = layer.output_size,
            .columns = input.cols(),
            .left = transposed,
            .right = output_gradient.data(),
            .output = input_gradient.data()},
           block_depth, nonzero_masks_);
  input_gradient = (input.array() > 0).select(input_gradient, 0.0F);
}

}  // namespace dialgym::slot_shared
