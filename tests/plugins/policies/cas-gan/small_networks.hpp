#pragma once

#include <gmock/gmock.h>

#include "plain_rollouts.hpp"

namespace dialgym::cas_gan {

// With weights large enough for every part to matter.
struct SmallNetworks : Networks {
  SmallNetworks(std::size_t tokens, std::int32_t max_turns, bool structured, GeneratorConfig generator_config)
      : Networks(tokens, max_turns, structured, generator_config, {.widths = 3, .filters = 7}) {
    for (const auto* parameters : {&generator.parameters(), &discriminator.parameters()}) {
      for (const Tensor& parameter : *parameters)
        parameter.detach().copy_(backend.sample_normal(parameter.sizes(), 0.3));
    }
  }

  // Checks each parameter's gradient along a random direction against a central difference of `value`.
  void expect_gradients(const std::vector<Tensor>& gradients, const auto& value) {
    constexpr double step = 0.01;
    for (const auto [parameter, gradient] : std::views::zip(generator.parameters(), gradients)) {
      const Tensor direction = backend.sample_normal(parameter.sizes(), 0.3);
      parameter.detach().add_(direction, step);
      const double above = value();
      parameter.detach().add_(direction, -2 * step);
      const double below = value();
      parameter.detach().add_(direction, step);
      const double expected = (above - below) / (2 * step);
      EXPECT_NEAR(gradient.mul(direction).sum().template item<double>(), expected, 5e-5 + (0.005 * std::abs(expected)));
    }
  }
};

inline GeneratorConfig create_graph_config(std::size_t units, double laplacian = 0) {
  return {.units = units, .graph = true, .window = 2, .laplacian = laplacian};
}

}  // namespace dialgym::cas_gan
