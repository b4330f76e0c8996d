// Corrects the probabilities of a supplied belief in place; see abi/tracking.h.
#pragma once

#include <cstddef>
#include <span>

namespace dialgym::dialogue {

// Clamps each entry to 0..1, with 0 for NaN. Returns their sum.
double clamp_probabilities(std::span<float> probabilities);

// Clamps the entries, and scales them to a sum of 1 unless they have it up to rounding. If all are 0, the entry at
// `default_index` becomes 1.
void normalize_distribution(std::span<float> probabilities, std::size_t default_index);

// Clamps the entries, and scales them to a sum of 1 if their sum is greater.
void normalize_subset(std::span<float> probabilities);

}  // namespace dialgym::dialogue
