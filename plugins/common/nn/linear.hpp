// A fully connected layer on Eigen, with its forward and backward passes. Each column of a matrix is one sample.
#pragma once

#include <span>

#include <Eigen/Core>

namespace dialgym::nn {

// Owns no parameters. It addresses a network's flat parameter vector, where its column-major weight matrix starts at
// `offset` and its biases follow. A gradient vector has the same layout.
struct Linear {
  using Index = Eigen::Index;
  using Matrix = Eigen::MatrixXf;
  using Vector = Eigen::VectorXf;
  using MatrixView = Eigen::Ref<const Matrix>;
  using Parameters = std::span<const float>;

  Index output_size = 0;
  Index input_size = 0;
  Index offset = 0;

  Index bias_offset() const { return offset + (output_size * input_size); }
  Index end_offset() const { return bias_offset() + output_size; }
  // The layer whose parameters follow this one's.
  Linear create_next(Index next_output_size, Index next_input_size) const {
    return {next_output_size, next_input_size, end_offset()};
  }

  void forward(Parameters parameters, const MatrixView& input, Matrix& output) const;
  void forward_sample(Parameters parameters, const Vector& input, Vector& output) const;
  // Skips the zeros of `input`.
  void forward_sparse_sample(Parameters parameters, std::span<const float> input, Vector& output) const;

  // Overwrites this layer's part of `gradient`.
  void compute_parameter_gradient(const MatrixView& input, const MatrixView& output_gradient,
                                  std::span<float> gradient) const;
  // Backpropagates through this layer and the ReLU that produced `input`, which is the layer's input rows from
  // `first_input` on.
  void backward_through_relu(Parameters parameters, const MatrixView& input, const MatrixView& output_gradient,
                             Matrix& input_gradient, Index first_input = 0) const;
};

template <class Derived>
void apply_relu(Eigen::MatrixBase<Derived>& activations) {
  activations = activations.cwiseMax(0.0F);
}

}  // namespace dialgym::nn
