// In a general library, a wide softmax over few hidden units is bound by memory bandwidth and by exp.
// These kernels keep it in the cache.
#include "nn/simd_kernels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "nn/matmul_kernel.hpp"

// AVX2 is the baseline; the loader selects the AVX-512 clone where the processor supports it.
#define WITH_AVX512_CLONE [[gnu::target_clones("avx512f", "default")]]

namespace dialgym::nn {
namespace {

using Avx2 = xsimd::fma3<xsimd::avx2>;

// Accurate to about 2 ULP. Unlike std::exp it vectorises, and gives the same bits with every C library.
[[gnu::always_inline]] inline float compute_exp(float x) {
  constexpr float rounding_constant = 0x1.8p23F;
  const float clamped = std::min(std::max(x, -60.0F), 60.0F);
  const float shifted = std::fma(clamped, std::numbers::log2e_v<float>, rounding_constant);
  const float exponent = shifted - rounding_constant;
  // NOLINTNEXTLINE(modernize-use-std-numbers): ln 2 is split in two terms, so that the first product is exact.
  const float remainder = std::fma(exponent, 2.12194440e-4F, std::fma(exponent, -0.693359375F, clamped));
  float series = std::fma(remainder, 1.0F / 720, 1.0F / 120);
  series = std::fma(std::fma(series, remainder, 1.0F / 24), remainder, 1.0F / 6);
  series = std::fma(std::fma(std::fma(series, remainder, 0.5F), remainder, 1.0F), remainder, 1.0F);
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(series) + (std::bit_cast<std::uint32_t>(shifted) << 23));
}

[[gnu::always_inline]] inline float compute_sigmoid(float x) { return 1 / (1 + compute_exp(-x)); }
[[gnu::always_inline]] inline float compute_tanh(float x) { return (2 * compute_sigmoid(2 * x)) - 1; }

}  // namespace

void add_matmul(StridedMatrix matrix, std::span<const Block> input, std::span<Block> output) {
  std::size_t row = 0;
  const auto add_tiles = [&](std::size_t tile_rows, auto* kernel) {
    for (; row + tile_rows <= output.size(); row += tile_rows) {
      kernel({matrix.data + (row * matrix.row_stride), matrix.row_stride, matrix.column_stride}, input.data(),
             input.size(), &output[row]);
    }
  };
  if (__builtin_cpu_supports("avx512f")) add_tiles(avx512_tile_rows, add_matmul_tile_avx512);
  add_tiles(3, add_matmul_tile<Avx2, 3>);
  add_tiles(2, add_matmul_tile<Avx2, 2>);
  add_tiles(1, add_matmul_tile<Avx2, 1>);
}

void apply_affine(StridedMatrix matrix, std::span<const float> biases, std::span<const Block> input,
                  std::span<Block> output) {
  constexpr std::size_t cache_tile_rows = 64;
  for (std::size_t first_row = 0; first_row < output.size(); first_row += cache_tile_rows) {
    const std::size_t row_count = std::min(cache_tile_rows, output.size() - first_row);
    for (std::size_t row = first_row; row < first_row + row_count; ++row) output[row].fill(biases[row]);
    add_matmul(matrix, input, output.subspan(first_row, row_count));
    matrix.data += row_count * matrix.row_stride;
  }
}

WITH_AVX512_CLONE Block exponentiate_logits(std::span<Block> logits) {
  Block maxima = logits.front();
  for (const Block& row : logits) {
    for (std::size_t column = 0; column < block_size; ++column) maxima[column] = std::max(maxima[column], row[column]);
  }
  Block sums{};
  for (Block& row : logits) {
    for (std::size_t column = 0; column < block_size; ++column) {
      row[column] = compute_exp(row[column] - maxima[column]);
      sums[column] += row[column];
    }
  }
  return sums;
}

void scale_and_sum_rows(std::span<Block> rows, const Block& factors, std::span<float> row_sums) {
  using Batch = xsimd::batch<float, Avx2>;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Batch sums(0.0F);
    for (std::size_t column = 0; column < block_size; column += Batch::size) {
      const Batch scaled = Batch::load_aligned(&rows[row][column]) * Batch::load_aligned(&factors[column]);
      scaled.store_aligned(&rows[row][column]);
      sums += scaled;
    }
    // xsimd::reduce_add does not specify its order of additions.
    std::array<float, Batch::size> terms{};
    sums.store_unaligned(terms.data());
    row_sums[row] += ((terms[0] + terms[4]) + (terms[2] + terms[6])) + ((terms[1] + terms[5]) + (terms[3] + terms[7]));
  }
}

WITH_AVX512_CLONE Block count_prefix_sums_at_most(std::span<const Block> rows, const Block& thresholds) {
  Block sums{};
  Block counts{};
  for (const Block& row : rows) {
    for (std::size_t column = 0; column < block_size; ++column) {
      sums[column] += row[column];
      counts[column] += sums[column] <= thresholds[column] ? 1.0F : 0.0F;
    }
  }
  return counts;
}

WITH_AVX512_CLONE void add_tanh(std::span<const Block> input, std::span<Block> output) {
  for (std::size_t row = 0; row < input.size(); ++row) {
    for (std::size_t column = 0; column < block_size; ++column) output[row][column] += compute_tanh(input[row][column]);
  }
}

WITH_AVX512_CLONE void step_lstm(std::span<const Block> gates, std::span<Block> hidden, std::span<Block> cells) {
  const std::size_t units = hidden.size();
  for (std::size_t unit = 0; unit < units; ++unit) {
    // Local copies cannot alias, so the loop vectorises.
    Block cell = cells[unit];
    Block output;
    for (std::size_t column = 0; column < block_size; ++column) {
      const float retained = compute_sigmoid(gates[units + unit][column]) * cell[column];
      cell[column] =
          retained + (compute_sigmoid(gates[unit][column]) * compute_tanh(gates[(2 * units) + unit][column]));
      output[column] = compute_sigmoid(gates[(3 * units) + unit][column]) * compute_tanh(cell[column]);
    }
    cells[unit] = cell;
    hidden[unit] = output;
  }
}

WITH_AVX512_CLONE void step_gru(const GruGates& gates, std::span<const Block> recurrent,
                                std::span<const Block> previous_states, std::span<Block> states) {
  for (std::size_t row = 0; row < states.size(); ++row) {
    // Local copies cannot alias, so the loop vectorises.
    Block reset = gates.reset[row];
    Block update = gates.update[row];
    Block candidate = gates.candidate[row];
    Block state = previous_states[row];
    for (std::size_t unit = 0; unit < block_size; ++unit) {
      reset[unit] = compute_sigmoid(reset[unit]);
      update[unit] = compute_sigmoid(update[unit]);
    }
    for (std::size_t unit = 0; unit < block_size; ++unit) {
      candidate[unit] = compute_tanh(candidate[unit] + (reset[unit] * recurrent[row][unit]));
      state[unit] = candidate[unit] + (update[unit] * (state[unit] - candidate[unit]));
    }
    gates.reset[row] = reset;
    gates.update[row] = update;
    gates.candidate[row] = candidate;
    states[row] = state;
  }
}

}  // namespace dialgym::nn
