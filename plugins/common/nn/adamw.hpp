// AdamW (Loshchilov and Hutter 2019) on a flat parameter vector.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace dialgym::nn {

struct AdamWOptions {
  double learning_rate;
  double weight_decay;
};

// The members are the optimiser's whole state, for its owner to save and load.
struct AdamW {
  explicit AdamW(std::size_t parameter_count) : first_moments(parameter_count), second_moments(parameter_count) {}

  void step(std::span<float> parameters, std::span<const float> gradient, const AdamWOptions& options);

  std::vector<float> first_moments, second_moments;
  std::uint64_t step_count = 0;
};

}  // namespace dialgym::nn
