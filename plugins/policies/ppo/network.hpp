// An MLP with ReLU that trains on sparse inputs, with an optional SharedHead on top.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <dialgym/bytes.hpp>
#include <dialgym/random.hpp>

#include "nn/averaged_weights.hpp"
#include "nn/linear.hpp"
#include "shared_head.hpp"

namespace dialgym::ppo {

template <class Matrix>
auto get_column(Matrix& matrix, std::size_t index) {
  return std::span(matrix.col(static_cast<Eigen::Index>(index)).data(), static_cast<std::size_t>(matrix.rows()));
}

class Network {
 public:
  using Matrix = nn::Linear::Matrix;

  // What a forward pass computes, with a column for each input.
  struct Activations {
    const Matrix& get_outputs() const { return layers.back(); }

    std::vector<Matrix> layers;  // Each layer's output, then the head's.
  };

  // `widths` runs from the input to the MLP's output, with at least one hidden layer. `head` may be null. Untrained,
  // the MLP gives about `outputs`.
  Network(const std::vector<std::size_t>& widths, std::shared_ptr<const SharedHead> head,
          std::span<const float> outputs, Random& random);

  // Thread-safe. `parameters` has the layout of this network's own.
  void forward(std::span<const float> parameters, std::span<const Input> inputs, Activations& activations) const;
  // A column of outputs for each input. Valid until the next call.
  const Matrix& forward(std::span<const Input> inputs);
  // After `forward` with the same inputs. Overwrites the gradient, and returns its squared norm.
  float backward(std::span<const Input> inputs, const Matrix& output_gradient);
  void step(float gradient_scale, double learning_rate, double averaging_rate);

  std::span<const float> parameters() const { return weights_.weights(); }
  std::span<const float> averaged_parameters() const { return weights_.averaged_weights(); }
  std::span<const float> gradient() const { return {gradient_.data(), parameters().size()}; }
  // Both also reset the optimiser and the average.
  void set_parameters(std::span<const float> values) { weights_ = nn::AveragedWeights({values.begin(), values.end()}); }
  // Zeroes the first layer's weights of every input that is 0 in all of `inputs`.
  void ignore_unused_inputs(std::span<const Input> inputs);

  void save(Writer& writer) const { weights_.save(writer); }
  void load(Reader& reader) { weights_.load(reader); }

 private:
  // The head's parameters follow the MLP's.
  std::size_t get_head_offset() const { return static_cast<std::size_t>(layers_.back().end_offset()); }

  std::vector<nn::Linear> layers_;
  std::shared_ptr<const SharedHead> head_;
  nn::AveragedWeights weights_{std::vector<float>()};
  nn::Linear::Vector gradient_;  // Aligned, so that rounding does not depend on its address.
  Activations activations_;
  Matrix layer_gradient_, next_layer_gradient_;
};

}  // namespace dialgym::ppo
