#include "nn/libtorch/backend.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <torch/cuda.h>

namespace dialgym::nn {
namespace {

at::Device select_device(const BackendOptions& options) {
  if (options.device == "cuda" && !torch::cuda::is_available()) {
    throw BadInput(
        "device=cuda needs an NVIDIA GPU and a LibTorch built for CUDA, and LibTorch finds no such device "
        "here; use device=cpu");
  }
  return {options.device};
}

std::int64_t get_bfloat16_threshold(const BackendOptions& options) {
  // Below this many multiplications, converting to bfloat16 costs more time than it saves.
  constexpr std::int64_t break_even = 2'500'000;
  if (options.precision == "bfloat16") return 0;
  if (options.precision == "auto" && options.device == "cpu" && __builtin_cpu_supports("avx512bf16")) return break_even;
  return std::numeric_limits<std::int64_t>::max();
}

Tensor wrap_span(std::span<const float> values, at::IntArrayRef sizes) {
  return at::from_blob(const_cast<float*>(values.data()), sizes);
}

}  // namespace

Backend::Backend(const BackendOptions& options, std::uint64_t seed)
    : device_(select_device(options)),
      bfloat16_threshold_(get_bfloat16_threshold(options)),
      thread_count_(options.threads),
      generator_(at::detail::createCPUGenerator()) {
  activate(seed);
}

void Backend::activate(std::uint64_t seed) {
  if (at::get_num_threads() != thread_count_) at::set_num_threads(thread_count_);
  generator_.set_current_seed(seed);
}

Tensor Backend::wrap_floats(std::span<const float> values, at::IntArrayRef sizes) const {
  return wrap_span(values, sizes).to(device_);
}

Tensor Backend::wrap_indices(std::span<const std::int64_t> values) const {
  return at::from_blob(const_cast<std::int64_t*>(values.data()), {std::ssize(values)}, at::kLong).to(device_);
}

Tensor Backend::sample_normal(at::IntArrayRef sizes, double deviation) {
  return at::empty(sizes).normal_(0, deviation, generator_).to(device_);
}

Tensor Backend::sample_uniform(at::IntArrayRef sizes, double low, double high) {
  return at::empty(sizes).uniform_(low, high, generator_).to(device_);
}

std::vector<float> to_vector(const Tensor& tensor) {
  const Tensor contiguous = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
  return {contiguous.const_data_ptr<float>(), contiguous.const_data_ptr<float>() + contiguous.numel()};
}

std::vector<Tensor> concatenate_lists(std::vector<Tensor> first, const std::vector<Tensor>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void save_tensors(Writer& writer, at::TensorList tensors) {
  for (const Tensor& tensor : tensors) writer.array(to_vector(tensor));
}

void load_tensors(Reader& reader, at::TensorList tensors) {
  for (const Tensor& tensor : tensors) {
    std::vector<float> values(static_cast<std::size_t>(tensor.numel()));
    reader.array_into(values);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      throw BadInput("the saved state is damaged: a network parameter is not finite");
    }
    tensor.detach().copy_(wrap_span(values, tensor.sizes()));
  }
}

}  // namespace dialgym::nn
