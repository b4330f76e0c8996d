#include "network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace dialgym::ppo {
namespace {

// Calls visit<Size>(first_row) for tiles that cover the rows. A tile of fixed size stays in registers.
void for_each_tile(Eigen::Index row_count, auto visit) {
  Eigen::Index row = 0;
  for (; row + 64 <= row_count; row += 64) visit.template operator()<64>(row);
  for (; row + 8 <= row_count; row += 8) visit.template operator()<8>(row);
  for (; row < row_count; ++row) visit.template operator()<1>(row);
}

void forward_sparse(const nn::Linear& layer, const float* parameters, Input input, float* output) {
  for_each_tile(layer.output_size, [&]<int Size>(Eigen::Index row) {
    using Tile = Eigen::Matrix<float, Size, 1>;
    Tile sum = Tile::Map(parameters + layer.bias_offset() + row);
    for (std::size_t entry = 0; entry < input.indices.size(); ++entry)
      sum += input.values[entry] * Tile::Map(parameters + (input.indices[entry] * layer.output_size) + row);
    Tile::Map(output + row) = sum;
  });
}

void add_sparse_gradient(const nn::Linear& layer, Input input, const float* output_gradient, float* gradient) {
  for_each_tile(layer.output_size, [&]<int Size>(Eigen::Index row) {
    using Tile = Eigen::Matrix<float, Size, 1>;
    const Tile tile = Tile::Map(output_gradient + row);
    Tile::Map(gradient + layer.bias_offset() + row) += tile;
    for (std::size_t entry = 0; entry < input.indices.size(); ++entry) {
      const float value = input.values[entry];
      Tile::Map(gradient + (input.indices[entry] * layer.output_size) + row) += value * tile;
    }
  });
}

}  // namespace

Network::Network(const std::vector<std::size_t>& widths, std::shared_ptr<const SharedHead> head,
                 std::span<const float> outputs, Random& random)
    : head_(std::move(head)) {
  nn::Linear layer;
  for (std::size_t index = 1; index < widths.size(); ++index) {
    layer = layer.create_next(static_cast<Eigen::Index>(widths[index]), static_cast<Eigen::Index>(widths[index - 1]));
    layers_.push_back(layer);
  }
  std::vector<float> initial(get_head_offset() + (head_ ? head_->get_parameter_count() : 0));
  for (const nn::Linear& each : layers_) {
    // He's initialisation, except that a sparse input counts as having few entries.
    constexpr Eigen::Index max_active_inputs = 64;
    const Eigen::Index fan_in = each.offset == 0 ? std::min(each.input_size, max_active_inputs) : each.input_size;
    const double bound = (each.offset == layer.offset ? 0.01 : 1) * std::sqrt(6.0 / static_cast<double>(fan_in));
    std::generate(initial.begin() + each.offset, initial.begin() + each.bias_offset(),
                  [&] { return static_cast<float>(bound * ((2 * random.uniform()) - 1)); });
  }
  std::ranges::copy(outputs, initial.begin() + layer.bias_offset());
  if (head_) head_->initialise(std::span(initial).subspan(get_head_offset()), random);
  set_parameters(initial);
  gradient_.setZero(std::ssize(initial));
}

void Network::forward(std::span<const float> parameters, std::span<const Input> inputs,
                      Activations& activations) const {
  std::vector<Matrix>& outputs = activations.layers;
  outputs.resize(layers_.size() + (head_ ? 1 : 0));
  outputs[0].resize(layers_.front().output_size, std::ssize(inputs));
  for (std::size_t index = 0; index < inputs.size(); ++index)
    forward_sparse(layers_.front(), parameters.data(), inputs[index], get_column(outputs[0], index).data());
  for (std::size_t index = 1; index < layers_.size(); ++index) {
    nn::apply_relu(outputs[index - 1]);
    layers_[index].forward(parameters, outputs[index - 1], outputs[index]);
  }
  if (!head_) return;
  outputs.back().resize(static_cast<Eigen::Index>(head_->get_logit_count()), std::ssize(inputs));
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    head_->forward(parameters.subspan(get_head_offset()), inputs[index], get_column(outputs[layers_.size() - 1], index),
                   get_column(outputs.back(), index));
  }
}

const Network::Matrix& Network::forward(std::span<const Input> inputs) {
  forward(parameters(), inputs, activations_);
  return activations_.get_outputs();
}

float Network::backward(std::span<const Input> inputs, const Matrix& output_gradient) {
  const std::vector<Matrix>& outputs = activations_.layers;
  const std::span gradient_values(gradient_.data(), parameters().size());
  if (head_) {
    const std::span head_gradient = gradient_values.subspan(get_head_offset());
    std::ranges::fill(head_gradient, 0.0F);
    layer_gradient_.resize(layers_.back().output_size, output_gradient.cols());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      head_->backward(parameters().subspan(get_head_offset()), inputs[index],
                      get_column(outputs[layers_.size() - 1], index), get_column(output_gradient, index),
                      get_column(layer_gradient_, index), head_gradient);
    }
  } else {
    layer_gradient_ = output_gradient;
  }
  for (std::size_t index = layers_.size() - 1; index > 0; --index) {
    layers_[index].compute_parameter_gradient(outputs[index - 1], layer_gradient_, gradient_values);
    layers_[index].backward_through_relu(parameters(), outputs[index - 1], layer_gradient_, next_layer_gradient_);
    layer_gradient_.swap(next_layer_gradient_);
  }
  gradient_.head(layers_.front().end_offset()).setZero();
  for (std::size_t index = 0; index < inputs.size(); ++index)
    add_sparse_gradient(layers_.front(), inputs[index], get_column(layer_gradient_, index).data(), gradient_.data());
  return gradient_.squaredNorm();
}

void Network::ignore_unused_inputs(std::span<const Input> inputs) {
  const nn::Linear& first = layers_.front();
  Eigen::RowVectorXf is_used = Eigen::RowVectorXf::Zero(first.input_size);
  for (const Input& input : inputs) {
    for (const std::uint32_t index : input.indices) is_used[index] = 1;
  }
  std::vector values(std::from_range, parameters());
  Matrix::Map(values.data(), first.output_size, first.input_size).array().rowwise() *= is_used.array();
  set_parameters(values);
}

void Network::step(float gradient_scale, double learning_rate, double averaging_rate) {
  gradient_ *= gradient_scale;
  weights_.step(gradient(), {learning_rate, 0}, averaging_rate);
}

}  // namespace dialgym::ppo
