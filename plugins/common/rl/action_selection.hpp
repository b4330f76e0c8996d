// Selecting among the actions that a mask allows.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <dialgym/random.hpp>
#include <dialgym/spec.hpp>

namespace dialgym::rl {

// The argmax of logits with this noise added is a sample from their softmax.
inline double sample_gumbel(Random& random) {
  return -std::log(-std::log(random.uniform() + std::numeric_limits<double>::min()));
}

// The first index below `count` that has the maximum score among those allowed. At least one must be allowed.
std::size_t find_argmax(std::size_t count, const auto& is_allowed, const auto& get_score) {
  std::size_t best = count;
  double max_score = 0;
  for (std::size_t index = 0; index < count; ++index) {
    if (!is_allowed(index)) continue;
    const double score = get_score(index);
    if (best < count && score <= max_score) continue;
    best = index;
    max_score = score;
  }
  return best;
}

// The maximum value of an allowed action. `values` may be longer than `mask`.
float find_max_value(std::span<const float> values, std::span<const std::uint8_t> mask);
// The first allowed action with that value. Throws if there is none.
std::int32_t select_greedy_action(std::span<const float> values, std::span<const std::uint8_t> mask);

// Samples an allowed action from the softmax of `logits`.
std::int32_t sample_action(std::span<const double> logits, std::span<const std::uint8_t> mask, Random& random);

// An exploration prior under which every kind of action has the same weight, however many slots it applies to.
std::vector<double> compute_kind_log_prior(const TaskSpec& task);

// ε-greedy over Boltzmann exploration. Greedy by default.
struct ActionSampler {
  // An allowed index below `count`. `log_prior` weights the exploration; if it is empty, the prior is uniform.
  std::size_t sample(std::size_t count, const auto& is_allowed, const auto& get_value,
                     std::span<const double> log_prior = {}) {
    const bool is_random = epsilon > 0 && random.chance(epsilon);
    return find_argmax(count, is_allowed, [&](std::size_t index) -> double {
      if (is_random && log_prior.empty()) return random.uniform();
      if (!is_random && temperature <= 0) return get_value(index);
      const double noise = sample_gumbel(random) + (log_prior.empty() ? 0 : log_prior[index]);
      return is_random ? noise : get_value(index) + (temperature * noise);
    });
  }

  double epsilon = 0;
  double temperature = 0;
  Random random{};
};

}  // namespace dialgym::rl
