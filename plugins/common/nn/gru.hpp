// A gated recurrent unit (Cho et al. 2014) with `block_size` inputs and units, and backpropagation through time.
//
//   reset = sigmoid(W x + U h),  update = sigmoid(W x + U h),  candidate = tanh(W x + reset * (U h))
//   next h = (1 - update) * candidate + update * h
//
// Each W and U is a BlockLinear of its own, with biases.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nn/block_linear.hpp"

namespace dialgym::nn {

// A batch of sequences, as rows in order of time step. A sequence may start and end at any step.
struct PackedSequences {
  static constexpr std::int32_t no_row = -1;

  std::vector<std::size_t> step_ends;
  std::vector<std::int32_t> previous_rows;  // Each row's predecessor, in an earlier step; or no_row.
  std::vector<Block> initial_states;        // One for each row, read where it has no predecessor; empty for zeros.

  void clear() {
    step_ends.clear();
    previous_rows.clear();
    initial_states.clear();
  }
};

// The layers and the activation buffers, for one thread. The caller owns the parameters.
class Gru {
 public:
  // Its parameters follow those of `preceding`.
  explicit Gru(const BlockLinear& preceding);

  const BlockLinear& get_last_layer() const { return state_layers_.back(); }
  void initialise(std::span<Block> parameters, Random& random) const;

  // Returns each row's state. It is valid until the next call.
  std::span<const Block> forward(BlockLinear::Parameters parameters, const PackedSequences& sequences,
                                 std::span<const Block> inputs);
  // After `forward` with the same arguments. Adds to `gradient` and `input_gradient`, and overwrites `state_gradient`.
  void backward(BlockLinear::Parameters parameters, const PackedSequences& sequences, std::span<const Block> inputs,
                std::span<Block> state_gradient, std::span<Block> input_gradient, std::span<Block> gradient);

 private:
  // Replaces the row's activations by the gradients of their pre-activations, and its state's gradient by the part of
  // the previous state's that bypasses the gates.
  void backward_gates(std::size_t row, Block& state_gradient);

  // For the reset, update and candidate gates.
  std::array<BlockLinear, 3> input_layers_, state_layers_;
  std::vector<Block> reset_, update_, candidate_, recurrent_, previous_states_, states_;
};

}  // namespace dialgym::nn
