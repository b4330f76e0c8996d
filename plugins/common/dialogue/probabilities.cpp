#include "dialogue/probabilities.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace dialgym::dialogue {
namespace {

constexpr double sum_tolerance = 1e-6;

void divide_probabilities(std::span<float> probabilities, double sum) {
  const double scale = 1 / sum;
  for (float& probability : probabilities) probability = static_cast<float>(probability * scale);
}

}  // namespace

double clamp_probabilities(std::span<float> probabilities) {
  for (float& probability : probabilities) {
    const float positive = probability > 0 ? probability : 0;
    probability = positive < 1 ? positive : 1;
  }
  // Partial sums in a fixed order, which the compiler can vectorize.
  std::array<double, 8> sums{};
  for (; probabilities.size() >= sums.size(); probabilities = probabilities.subspan(sums.size())) {
    for (std::size_t index = 0; index < sums.size(); ++index) sums[index] += probabilities[index];
  }
  return std::accumulate(probabilities.begin(), probabilities.end(), std::accumulate(sums.begin(), sums.end(), 0.0));
}

void normalize_distribution(std::span<float> probabilities, std::size_t default_index) {
  const double sum = clamp_probabilities(probabilities);
  if (sum == 0) {
    probabilities[default_index] = 1;
  } else if (std::abs(sum - 1) > sum_tolerance) {
    divide_probabilities(probabilities, sum);
  }
}

void normalize_subset(std::span<float> probabilities) {
  if (const double sum = clamp_probabilities(probabilities); sum > 1 + sum_tolerance) {
    divide_probabilities(probabilities, sum);
  }
}

}  // namespace dialgym::dialogue
