#include "nn/gru.hpp"

#include <ranges>

namespace dialgym::nn {

Gru::Gru(const BlockLinear& preceding) {
  BlockLinear previous = preceding;
  for (BlockLinear& layer : input_layers_) previous = layer = previous.create_next();
  for (BlockLinear& layer : state_layers_) previous = layer = previous.create_next();
}

void Gru::initialise(std::span<Block> parameters, Random& random) const {
  for (const BlockLinear& layer : input_layers_) layer.initialise(parameters, 1, random);
  for (const BlockLinear& layer : state_layers_) layer.initialise(parameters, 0.5, random);
}

std::span<const Block> Gru::forward(BlockLinear::Parameters parameters, const PackedSequences& sequences,
                                    std::span<const Block> inputs) {
  for (auto* buffer : {&reset_, &update_, &candidate_, &recurrent_}) buffer->assign(inputs.size(), {});
  previous_states_.resize(inputs.size());
  states_.resize(inputs.size());
  for (std::size_t first = 0; const std::size_t end : sequences.step_ends) {
    const auto get_rows = [&](auto& rows) { return std::span(rows).subspan(first, end - first); };
    for (std::size_t row = first; row < end; ++row) {
      if (const std::int32_t previous = sequences.previous_rows[row]; previous != PackedSequences::no_row) {
        previous_states_[row] = states_[previous];
      } else {
        previous_states_[row] = sequences.initial_states.empty() ? Block{} : sequences.initial_states[row];
      }
    }
    const GruGates gates{get_rows(reset_), get_rows(update_), get_rows(candidate_)};
    const std::array input_parts{gates.reset, gates.update, gates.candidate};
    const std::array state_parts{gates.reset, gates.update, get_rows(recurrent_)};
    for (std::size_t gate = 0; gate < input_parts.size(); ++gate) {
      input_layers_[gate].add_forward(parameters, as_floats(get_rows(inputs)), input_parts[gate]);
      state_layers_[gate].add_forward(parameters, as_floats(get_rows(previous_states_)), state_parts[gate]);
    }
    step_gru(gates, get_rows(recurrent_), get_rows(previous_states_), get_rows(states_));
    first = end;
  }
  return states_;
}

void Gru::backward_gates(std::size_t row, Block& state_gradient) {
  // Local copies cannot alias, so the loop vectorises.
  Block reset = reset_[row];
  Block update = update_[row];
  Block candidate = candidate_[row];
  Block recurrent = recurrent_[row];
  Block derivatives = state_gradient;
  for (std::size_t unit = 0; unit < block_size; ++unit) {
    const float replaced = derivatives[unit] * (1 - update[unit]);
    const float candidate_gradient = replaced * (1 - (candidate[unit] * candidate[unit]));
    const float recurrent_gradient = candidate_gradient * reset[unit];
    derivatives[unit] *= update[unit];
    update[unit] *= replaced * (previous_states_[row][unit] - candidate[unit]);
    reset[unit] = recurrent_gradient * recurrent[unit] * (1 - reset[unit]);
    candidate[unit] = candidate_gradient;
    recurrent[unit] = recurrent_gradient;
  }
  reset_[row] = reset;
  update_[row] = update;
  candidate_[row] = candidate;
  recurrent_[row] = recurrent;
  state_gradient = derivatives;
}

void Gru::backward(BlockLinear::Parameters parameters, const PackedSequences& sequences, std::span<const Block> inputs,
                   std::span<Block> state_gradient, std::span<Block> input_gradient, std::span<Block> gradient) {
  const std::array<std::span<const Block>, 3> input_parts{reset_, update_, candidate_};
  const std::array<std::span<const Block>, 3> state_parts{reset_, update_, recurrent_};
  for (std::size_t step = sequences.step_ends.size(); step-- > 0;) {
    const std::size_t first = step == 0 ? 0 : sequences.step_ends[step - 1];
    const std::size_t count = sequences.step_ends[step] - first;
    for (std::size_t row = first; row < first + count; ++row) backward_gates(row, state_gradient[row]);
    if (step == 0) break;
    for (const auto [layer, part] : std::views::zip(state_layers_, state_parts)) {
      layer.add_input_gradient(parameters, part.subspan(first, count), state_gradient.subspan(first, count));
    }
    for (std::size_t row = first; row < first + count; ++row) {
      const std::int32_t previous = sequences.previous_rows[row];
      if (previous != PackedSequences::no_row) add_scaled(state_gradient[row], 1, state_gradient[previous]);
    }
  }
  for (std::size_t gate = 0; gate < input_parts.size(); ++gate) {
    input_layers_[gate].add_parameter_gradient(as_floats(inputs), input_parts[gate], gradient);
    input_layers_[gate].add_input_gradient(parameters, input_parts[gate], input_gradient);
    state_layers_[gate].add_parameter_gradient(as_floats(previous_states_), state_parts[gate], gradient);
  }
}

}  // namespace dialgym::nn
