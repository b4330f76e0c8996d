#include "nn/linear.hpp"

#include <algorithm>

namespace dialgym::nn {
namespace {

auto map_weights(const Linear& layer, Linear::Parameters parameters) {
  return Linear::Matrix::Map(parameters.data() + layer.offset, layer.output_size, layer.input_size);
}

auto map_biases(const Linear& layer, Linear::Parameters parameters) {
  return Linear::Vector::Map(parameters.data() + layer.bias_offset(), layer.output_size);
}

}  // namespace

void Linear::forward(Parameters parameters, const MatrixView& input, Matrix& output) const {
  output.resize(output_size, input.cols());
  for (auto column : output.colwise()) std::copy_n(parameters.data() + bias_offset(), output_size, column.data());
  output.noalias() += map_weights(*this, parameters) * input;
}

void Linear::forward_sample(Parameters parameters, const Vector& input, Vector& output) const {
  output = map_biases(*this, parameters);
  output.noalias() += map_weights(*this, parameters) * input;
}

void Linear::forward_sparse_sample(Parameters parameters, std::span<const float> input, Vector& output) const {
  output = map_biases(*this, parameters);
  const auto weights = map_weights(*this, parameters);
  for (std::size_t index = 0; index < input.size(); ++index) {
    if (input[index] != 0) output += input[index] * weights.col(static_cast<Index>(index));
  }
}

void Linear::compute_parameter_gradient(const MatrixView& input, const MatrixView& output_gradient,
                                        std::span<float> gradient) const {
  Matrix::Map(gradient.data() + offset, output_size, input_size).noalias() = output_gradient * input.transpose();
  Vector::Map(gradient.data() + bias_offset(), output_size).noalias() =
      output_gradient * Vector::Ones(output_gradient.cols());
}

void Linear::backward_through_relu(Parameters parameters, const MatrixView& input, const MatrixView& output_gradient,
                                   Matrix& input_gradient, Index first_input) const {
  input_gradient.noalias() =
      map_weights(*this, parameters).middleCols(first_input, input.rows()).transpose() * output_gradient;
  input_gradient = (input.array() > 0).select(input_gradient, 0.0F);
}

}  // namespace dialgym::nn
