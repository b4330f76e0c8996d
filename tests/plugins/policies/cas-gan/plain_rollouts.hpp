// Roll-outs as they are usually written: a LibTorch loop that starts again for each length of prefix.
// It draws the same random numbers as estimate_prefix_values, which the tests and the benchmark compare with it.
#pragma once

#include "cas-gan/discriminator.hpp"
#include "cas-gan/generator.hpp"

namespace dialgym::cas_gan {

// Untrained networks over `tokens` actions. If `structured`, most actions have one of three slots, in two subtasks.
struct Networks {
  Networks(std::size_t tokens, std::int32_t max_turns, bool structured, const GeneratorConfig& generator_config,
           const AdversaryConfig& adversary_config);

  GeneratorConfig config;
  TaskSpec task;
  Vocabulary vocabulary;
  Backend backend{{}, 101};
  Generator generator;
  Discriminator discriminator;
};

std::vector<std::vector<float>> estimate_baseline_prefix_values(const Networks& networks, std::size_t rollouts,
                                                                std::span<const Sequence> sequences,
                                                                std::uint64_t seed);

}  // namespace dialgym::cas_gan
