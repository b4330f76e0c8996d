// Every seed of a run, derived from the user's one. Stored results replay from these, so they never change.
#pragma once

#include <cstdint>

#include <dialgym/random.hpp>

namespace dialgym::host {

enum class Split : std::uint8_t { training, validation, test };

// A seed that is hard to guess may be a server's secret. Files that hold one are private, and pages do not show it.
constexpr bool may_be_secret(std::uint64_t run_seed) { return run_seed >= 1'000'000; }

// The top two bits are the split, so no seed of one split is ever a seed of another.
constexpr std::uint64_t get_dialogue_seed(std::uint64_t run_seed, Split split, std::uint64_t dialogue) {
  const auto tag = static_cast<std::uint64_t>(split);
  return (tag << 62) | (derive_seed(derive_seed(run_seed, tag), dialogue) >> 2);
}

// An agent's key for turn t is derive_seed(this, t).
constexpr std::uint64_t get_decision_seed(std::uint64_t run_seed, Split split, std::uint64_t dialogue) {
  return derive_seed(derive_seed(run_seed, 4 + static_cast<std::uint64_t>(split)), dialogue);
}

constexpr std::uint64_t get_encoder_seed(std::uint64_t run_seed) { return derive_seed(run_seed, 8); }
constexpr std::uint64_t get_policy_seed(std::uint64_t run_seed) { return derive_seed(run_seed, 9); }

}  // namespace dialgym::host
