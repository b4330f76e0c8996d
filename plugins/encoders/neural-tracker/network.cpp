#include "network.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace dialgym::neural_tracker {
namespace {

using nn::as_floats;
using nn::Block;
using nn::BlockLinear;

constexpr float pooling_scale = 0.25F;

template <class Features>
std::span<const float> get_floats(const std::vector<Features>& rows) {
  return {reinterpret_cast<const float*>(rows.data()), rows.size() * sizeof(Features) / sizeof(float)};
}

float get_target_probability(std::span<const Outcome> outcomes) {
  float probability = 0;
  for (const Outcome& outcome : outcomes) probability += outcome.is_target ? outcome.probability : 0;
  return probability;
}

// Copies each turn's row to its nodes.
void broadcast_to_nodes(const TurnBatch& batch, const Network::Blocks& turn_rows, Network::Blocks& node_rows) {
  node_rows.clear();
  for (const Node& node : batch.nodes) node_rows.push_back(turn_rows[node.turn]);
}

void sum_over_nodes(const TurnBatch& batch, const Network::Blocks& node_rows, Network::Blocks& turn_rows) {
  turn_rows.assign(batch.turn_features.size(), {});
  for (const auto [node, row] : std::views::zip(batch.nodes, node_rows)) nn::add_scaled(row, 1, turn_rows[node.turn]);
}

}  // namespace

Network::Blocks Network::create_initial_parameters(std::uint64_t seed) const {
  Random random(seed);
  Blocks parameters(category_output_layer_.end_offset(), Block{});
  // Few features are nonzero at once.
  for (const BlockLinear& layer : {turn_layer_, node_layer_}) layer.initialise(parameters, 2, random);
  for (const BlockLinear& layer : {turn_to_node_, dialogue_to_node_, summary_to_hidden_}) {
    layer.initialise(parameters, 0.5, random);
  }
  for (const BlockLinear& layer : {turn_to_summary_, dialogue_to_summary_, pooled_to_summary_, hidden_layer_}) {
    layer.initialise(parameters, 1, random);
  }
  turn_gru_.initialise(parameters, random);
  node_gru_.initialise(parameters, random);
  return parameters;
}

void Network::forward(Parameters parameters, TurnBatch& batch) {
  for (Blocks* rows : {&turns_, &turn_terms_, &pooled_, &summaries_, &category_outputs_}) {
    rows->assign(batch.turn_features.size(), {});
  }
  turn_layer_.add_forward(parameters, get_floats(batch.turn_features), turns_);
  nn::apply_relu(turns_);
  turn_states_ = turn_gru_.forward(parameters, batch.turn_sequences, turns_);

  turn_to_node_.add_forward(parameters, as_floats(turns_), turn_terms_);
  dialogue_to_node_.add_forward(parameters, as_floats(turn_states_), turn_terms_);
  broadcast_to_nodes(batch, turn_terms_, nodes_);
  node_layer_.add_forward(parameters, get_floats(batch.node_features), nodes_);
  nn::apply_relu(nodes_);
  node_states_ = node_gru_.forward(parameters, batch.node_sequences, nodes_);

  for (const auto [node, features, state] : std::views::zip(batch.nodes, batch.node_features, node_states_)) {
    if (features.value.is_value > 0) nn::add_scaled(state, pooling_scale, pooled_[node.turn]);
  }
  turn_to_summary_.add_forward(parameters, as_floats(turns_), summaries_);
  dialogue_to_summary_.add_forward(parameters, as_floats(turn_states_), summaries_);
  pooled_to_summary_.add_forward(parameters, as_floats(pooled_), summaries_);
  nn::apply_relu(summaries_);
  category_output_layer_.add_forward(parameters, as_floats(summaries_), category_outputs_);

  turn_terms_.assign(turns_.size(), {});
  summary_to_hidden_.add_forward(parameters, as_floats(summaries_), turn_terms_);
  broadcast_to_nodes(batch, turn_terms_, hidden_);
  hidden_layer_.add_forward(parameters, as_floats(node_states_), hidden_);
  nn::apply_relu(hidden_);
  node_outputs_.assign(hidden_.size(), {});
  node_output_layer_.add_forward(parameters, as_floats(hidden_), node_outputs_);
  write_probabilities(batch);
}

void Network::write_probabilities(TurnBatch& batch) const {
  constexpr float min_logit = -30;  // Relative to the maximum, so that no probability underflows.
  for (const Distribution& distribution : batch.distributions) {
    const Blocks& outputs = distribution.kind == Distribution::Kind::categories ? category_outputs_ : node_outputs_;
    const std::span<Outcome> outcomes = batch.get_outcomes(distribution);
    float max_logit = -INFINITY;
    for (Outcome& outcome : outcomes) {
      outcome.probability = outcome.prior_logit + outputs[outcome.row][outcome.column];
      max_logit = std::max(max_logit, outcome.probability);
    }
    float total = 0;
    for (Outcome& outcome : outcomes) {
      outcome.probability = std::exp(std::max(min_logit, outcome.probability - max_logit));
      total += outcome.probability;
    }
    for (Outcome& outcome : outcomes) outcome.probability /= total;
  }
}

void Network::write_output_gradients(const TurnBatch& batch, float scale) {
  std::ranges::fill(node_outputs_, Block{});
  std::ranges::fill(category_outputs_, Block{});
  for (const Distribution& distribution : batch.distributions) {
    Blocks& gradients = distribution.kind == Distribution::Kind::categories ? category_outputs_ : node_outputs_;
    const std::span<const Outcome> outcomes = batch.get_outcomes(distribution);
    const float target_probability = get_target_probability(outcomes);
    if (target_probability == 0) continue;
    for (const Outcome& outcome : outcomes) {
      gradients[outcome.row][outcome.column] +=
          scale * (outcome.probability - (outcome.is_target ? outcome.probability / target_probability : 0));
    }
  }
}

void Network::backward(Parameters parameters, const TurnBatch& batch, float scale, std::span<Block> gradient) {
  const auto backward_layer = [&](const BlockLinear& layer, std::span<const Block> input, const Blocks& output_gradient,
                                  Blocks& input_gradient) {
    layer.add_parameter_gradient(as_floats(input), output_gradient, gradient);
    layer.add_input_gradient(parameters, output_gradient, input_gradient);
  };
  for (Blocks* rows : {&turn_gradient_, &turn_state_gradient_, &summary_gradient_, &pooled_gradient_}) {
    rows->assign(turns_.size(), {});
  }
  for (Blocks* rows : {&node_gradient_, &node_state_gradient_}) rows->assign(nodes_.size(), {});
  write_output_gradients(batch, scale);

  backward_layer(node_output_layer_, hidden_, node_outputs_, node_gradient_);
  nn::backward_relu(hidden_, node_gradient_);
  backward_layer(hidden_layer_, node_states_, node_gradient_, node_state_gradient_);
  sum_over_nodes(batch, node_gradient_, turn_terms_);
  backward_layer(summary_to_hidden_, summaries_, turn_terms_, summary_gradient_);

  backward_layer(category_output_layer_, summaries_, category_outputs_, summary_gradient_);
  nn::backward_relu(summaries_, summary_gradient_);
  backward_layer(turn_to_summary_, turns_, summary_gradient_, turn_gradient_);
  backward_layer(dialogue_to_summary_, turn_states_, summary_gradient_, turn_state_gradient_);
  backward_layer(pooled_to_summary_, pooled_, summary_gradient_, pooled_gradient_);
  for (const auto [node, features, state] : std::views::zip(batch.nodes, batch.node_features, node_state_gradient_)) {
    if (features.value.is_value > 0) nn::add_scaled(pooled_gradient_[node.turn], pooling_scale, state);
  }

  std::ranges::fill(node_gradient_, Block{});
  node_gru_.backward(parameters, batch.node_sequences, nodes_, node_state_gradient_, node_gradient_, gradient);
  nn::backward_relu(nodes_, node_gradient_);
  node_layer_.add_parameter_gradient(get_floats(batch.node_features), node_gradient_, gradient);
  sum_over_nodes(batch, node_gradient_, turn_terms_);
  backward_layer(turn_to_node_, turns_, turn_terms_, turn_gradient_);
  backward_layer(dialogue_to_node_, turn_states_, turn_terms_, turn_state_gradient_);

  turn_gru_.backward(parameters, batch.turn_sequences, turns_, turn_state_gradient_, turn_gradient_, gradient);
  nn::backward_relu(turns_, turn_gradient_);
  turn_layer_.add_parameter_gradient(get_floats(batch.turn_features), turn_gradient_, gradient);
}

double compute_loss(const TurnBatch& batch) {
  double loss = 0;
  for (const Distribution& distribution : batch.distributions) {
    const float probability = get_target_probability(batch.get_outcomes(distribution));
    if (probability > 0) loss -= std::log(probability);
  }
  return loss;
}

}  // namespace dialgym::neural_tracker
