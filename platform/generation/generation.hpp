// Sampling dialogues from a trained generator, and measuring them against a corpus that it has not seen.
#pragma once

#include <string>
#include <vector>

#include "platform/runtime/training/dialogue_system.hpp"

namespace dialgym::host {

struct GenerationRequest {
  std::size_t count = 1000;  // Samples that are measured, at each stage.
  std::size_t shown = 5;     // Those of the last stage that are written out.
  std::uint64_t seed = 1;
  bool curve = false;                // Measures every stage that the generator kept.
  std::vector<double> temperatures;  // Measures the maximum-likelihood generator at each.
};

// docs/commands.md describes it. Throws BadInput if the policy does not generate, or the task has no held-out
// dialogues.
Json evaluate_generator(const DialogueSystem& system, const GenerationRequest& request);

// For a person.
std::string format_generation_summary(const Json& report);

}  // namespace dialgym::host
