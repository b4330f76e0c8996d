// The tracker's network. All nodes share their weights, and every layer has 32 units.
//
//   turn     = relu(W [the turn's features]),                   dialogue = GRU(turn)
//   node     = relu(W [the node's features, turn, dialogue]),   state    = GRU(node)
//   summary  = relu(W [turn, dialogue, the sum of the candidates' states])
//   a node's outputs = W relu(W [state, summary]),              the categories' outputs = W summary
#pragma once

#include <span>
#include <vector>

#include "nn/gru.hpp"
#include "turn_batch.hpp"

namespace dialgym::neural_tracker {

// The architecture and its activation buffers, for one thread. The caller owns the parameters.
class Network {
 public:
  using Blocks = std::vector<nn::Block>;
  using Parameters = nn::BlockLinear::Parameters;

  // The output layers start at zero, so that each distribution starts as its prior.
  Blocks create_initial_parameters(std::uint64_t seed) const;

  // Writes each outcome's probability.
  void forward(Parameters parameters, TurnBatch& batch);
  // After `forward`: the GRUs' states, for each turn and each node.
  std::span<const nn::Block> get_turn_states() const { return turn_states_; }
  std::span<const nn::Block> get_node_states() const { return node_states_; }
  // After `forward` with the same arguments. Adds the gradient of `scale` times compute_loss(batch).
  void backward(Parameters parameters, const TurnBatch& batch, float scale, std::span<nn::Block> gradient);

 private:
  void write_probabilities(TurnBatch& batch) const;
  void write_output_gradients(const TurnBatch& batch, float scale);

  nn::BlockLinear turn_layer_{sizeof(TurnFeatures) / sizeof(float)};
  nn::Gru turn_gru_{turn_layer_};
  nn::BlockLinear turn_to_node_ = turn_gru_.get_last_layer().create_next();
  nn::BlockLinear dialogue_to_node_ = turn_to_node_.create_next();
  nn::BlockLinear node_layer_ = dialogue_to_node_.create_next(sizeof(NodeFeatures) / sizeof(float));
  nn::Gru node_gru_{node_layer_};
  nn::BlockLinear turn_to_summary_ = node_gru_.get_last_layer().create_next();
  nn::BlockLinear dialogue_to_summary_ = turn_to_summary_.create_next();
  nn::BlockLinear pooled_to_summary_ = dialogue_to_summary_.create_next();
  nn::BlockLinear summary_to_hidden_ = pooled_to_summary_.create_next();
  nn::BlockLinear hidden_layer_ = summary_to_hidden_.create_next();
  nn::BlockLinear node_output_layer_ = hidden_layer_.create_next();
  nn::BlockLinear category_output_layer_ = node_output_layer_.create_next();

  std::span<const nn::Block> turn_states_, node_states_;
  // The outputs are overwritten by their gradients. `turn_terms_` is a turn's term in its nodes' pre-activations.
  Blocks turns_, turn_terms_, nodes_, pooled_, summaries_, hidden_, node_outputs_, category_outputs_;
  Blocks turn_gradient_, turn_state_gradient_, summary_gradient_, pooled_gradient_;
  Blocks node_gradient_, node_state_gradient_;
};

// The sum of the distributions' losses, after Network::forward.
double compute_loss(const TurnBatch& batch);

}  // namespace dialgym::neural_tracker
