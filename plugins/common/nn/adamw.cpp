#include "nn/adamw.hpp"

#include <cmath>

namespace dialgym::nn {

void AdamW::step(std::span<float> parameters, std::span<const float> gradient, const AdamWOptions& options) {
  constexpr float beta1 = 0.9F;
  constexpr float beta2 = 0.999F;
  // These act as Adam's epsilon. They also keep the moments of a dead unit from becoming subnormal, which is slow.
  constexpr float first_epsilon = 1e-20F;
  constexpr float second_epsilon = 1e-17F;

  const auto time_step = static_cast<double>(++step_count);
  const auto step_size = static_cast<float>(options.learning_rate * std::sqrt(1 - std::pow(beta2, time_step)) /
                                            (1 - std::pow(beta1, time_step)));
  const auto decay_factor = static_cast<float>(1 - (options.learning_rate * options.weight_decay));
  for (std::size_t index = 0; index < gradient.size(); ++index) {
    const float derivative = gradient[index];
    first_moments[index] = (beta1 * first_moments[index]) + ((1 - beta1) * derivative) + first_epsilon;
    second_moments[index] = (beta2 * second_moments[index]) + ((1 - beta2) * derivative * derivative) + second_epsilon;
    parameters[index] =
        (decay_factor * parameters[index]) - (step_size * first_moments[index] / std::sqrt(second_moments[index]));
  }
}

}  // namespace dialgym::nn
