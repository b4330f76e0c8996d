// The baseline: an `ae` or `aae` as LibTorch's tutorials would train it, in float32 on dense, shuffled rows.
#pragma once

#include <vector>

#include "plugins/encoders/autoencoders/config.hpp"

namespace dialgym::autoencoders {

struct TrainingResult {
  double seconds;  // Of the processor, for training alone.
  double held_out_loss;
};

// One update of `config.steps` steps.
TrainingResult train_baseline(const Config& config, const std::vector<std::vector<float>>& rows,
                              const std::vector<std::vector<float>>& held_out_rows, std::uint64_t seed);

}  // namespace dialgym::autoencoders
