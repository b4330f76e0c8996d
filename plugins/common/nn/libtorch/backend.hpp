// One plugin's LibTorch device, precision, thread count and random number generator.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <ATen/core/Tensor.h>

#include <dialgym/bytes.hpp>

#include "nn/libtorch/backend_options.hpp"

namespace dialgym::nn {

using at::Tensor;

class Backend {
 public:
  // Throws BadInput if the device is absent.
  Backend(const BackendOptions& options, std::uint64_t seed);

  // Call before each update. It sets the thread count, which is process-wide and may have been changed by another
  // plugin, and reseeds the generator, so that its state need not be saved.
  void activate(std::uint64_t seed);

  // For a matrix product of this many multiplications. Weights, losses and the optimiser stay in float32.
  at::ScalarType select_matmul_type(std::int64_t multiplication_count) const {
    return multiplication_count >= bfloat16_threshold_ ? at::kBFloat16 : at::kFloat;
  }

  // On the CPU these two do not copy, so `values` must outlive the tensor.
  Tensor wrap_floats(std::span<const float> values, at::IntArrayRef sizes) const;
  Tensor wrap_indices(std::span<const std::int64_t> values) const;
  Tensor sample_normal(at::IntArrayRef sizes, double deviation = 1);
  Tensor sample_uniform(at::IntArrayRef sizes, double low = 0, double high = 1);

 private:
  at::Device device_;
  std::int64_t bfloat16_threshold_;
  int thread_count_;
  at::Generator generator_;
};

std::vector<float> to_vector(const Tensor& tensor);
std::vector<Tensor> concatenate_lists(std::vector<Tensor> first, const std::vector<Tensor>& second);

void save_tensors(Writer& writer, at::TensorList tensors);
// Loads in place. Throws BadInput if a saved size differs from the tensor's, or a value is not finite.
void load_tensors(Reader& reader, at::TensorList tensors);

}  // namespace dialgym::nn
