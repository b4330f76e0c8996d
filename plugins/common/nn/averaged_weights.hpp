// A network's weights, their exponential moving average, and their optimiser.
#pragma once

#include <span>
#include <vector>

#include <dialgym/bytes.hpp>

#include "nn/adamw.hpp"

namespace dialgym::nn {

class AveragedWeights {
 public:
  explicit AveragedWeights(const std::vector<float>& weights);

  std::span<const float> weights() const { return weights_; }
  // For inference, because their variance is far lower.
  std::span<const float> averaged_weights() const { return averaged_weights_; }

  // One step of AdamW. The averaged weights then move the fraction `averaging_rate` of the way to the weights.
  void step(std::span<const float> gradient, const AdamWOptions& options, double averaging_rate);

  void save(Writer& writer) const;
  void load(Reader& reader);

 private:
  std::vector<float> weights_, averaged_weights_;
  AdamW optimiser_;
};

}  // namespace dialgym::nn
