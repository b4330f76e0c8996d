#include "nn/averaged_weights.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace dialgym::nn {

AveragedWeights::AveragedWeights(const std::vector<float>& weights)
    : weights_(weights), averaged_weights_(weights), optimiser_(weights.size()) {}

void AveragedWeights::step(std::span<const float> gradient, const AdamWOptions& options, double averaging_rate) {
  optimiser_.step(weights_, gradient, options);
  const auto rate = static_cast<float>(averaging_rate);
  for (std::size_t index = 0; index < weights_.size(); ++index) {
    averaged_weights_[index] += rate * (weights_[index] - averaged_weights_[index]);
  }
}

void AveragedWeights::save(Writer& writer) const {
  writer.value(optimiser_.step_count);
  for (const auto* values : {&weights_, &averaged_weights_, &optimiser_.first_moments, &optimiser_.second_moments}) {
    writer.array(*values);
  }
}

void AveragedWeights::load(Reader& reader) {
  optimiser_.step_count = reader.value<std::uint64_t>();
  for (auto* values : {&weights_, &averaged_weights_, &optimiser_.first_moments, &optimiser_.second_moments}) {
    reader.array_into(*values);
    if (!std::ranges::all_of(*values, [](float value) { return std::isfinite(value); })) {
      throw BadInput("the saved state has weights that are not finite");
    }
  }
}

}  // namespace dialgym::nn
