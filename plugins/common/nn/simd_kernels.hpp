// SIMD kernels on a batch of 32 sequences. A span of blocks is a matrix with one column per sequence.
// A column's result depends neither on the other columns nor on the processor.
#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace dialgym::nn {

inline constexpr std::size_t block_size = 32;

// One matrix row: a float for each sequence of the batch.
struct alignas(64) Block : std::array<float, block_size> {};

struct StridedMatrix {
  const float* data;
  std::size_t row_stride;
  std::size_t column_stride = 1;
};

// output += matrix * input.
void add_matmul(StridedMatrix matrix, std::span<const Block> input, std::span<Block> output);
// output = matrix * input + biases.
void apply_affine(StridedMatrix matrix, std::span<const float> biases, std::span<const Block> input,
                  std::span<Block> output);

// Replaces each logit by exp(logit - column maximum), and returns the column sums.
Block exponentiate_logits(std::span<Block> logits);
// Multiplies each column by its factor, and adds each row's sum to `row_sums`.
void scale_and_sum_rows(std::span<Block> rows, const Block& factors, std::span<float> row_sums);
// For each column, the number of its prefix sums that are at most its threshold.
Block count_prefix_sums_at_most(std::span<const Block> rows, const Block& thresholds);

void add_tanh(std::span<const Block> input, std::span<Block> output);
// `gates` holds the pre-activations of the input, forget, candidate and output gates, in LibTorch's order.
void step_lstm(std::span<const Block> gates, std::span<Block> hidden, std::span<Block> cells);

// The reset, update and candidate gates of a GRU, for the rows of one time step. Each holds the input's part of its
// pre-activation before step_gru, and its activation afterwards.
struct GruGates {
  std::span<Block> reset, update, candidate;
};

// `reset` and `update` must include the state's part too; `recurrent` is the state's part of the candidate.
void step_gru(const GruGates& gates, std::span<const Block> recurrent, std::span<const Block> previous_states,
              std::span<Block> states);

}  // namespace dialgym::nn
