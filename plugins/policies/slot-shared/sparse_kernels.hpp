// The passes of nn::Linear with products that skip zeros, which most features and most outputs of a ReLU are.
//
// They add the remaining terms in the order of Eigen's AVX2 kernel, so for finite operands the results equal those of
// nn::Linear bit for bit. Shapes for which Eigen uses another order, and wide layers, go to nn::Linear.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nn/linear.hpp"

namespace dialgym::slot_shared {

enum class Activation : std::uint8_t { none, relu };

// Holds scratch buffers, so each thread needs its own instance.
class SparseKernels {
 public:
  using Linear = nn::Linear;
  using Matrix = Linear::Matrix;

  void forward(const Linear& layer, Linear::Parameters parameters, const Matrix& input, Matrix& output,
               Activation activation = Activation::none);
  void compute_parameter_gradient(const Linear& layer, const Matrix& input, const Matrix& output_gradient,
                                  std::span<float> gradient);
  void backward_through_relu(const Linear& layer, Linear::Parameters parameters, const Linear::MatrixView& input,
                             const Matrix& output_gradient, Matrix& input_gradient, Linear::Index first_input = 0);

 private:
  Linear::Vector packed_weights_;
  std::vector<std::uint64_t> nonzero_masks_;
};

}  // namespace dialgym::slot_shared
