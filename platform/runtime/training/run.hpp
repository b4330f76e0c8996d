// config -> train -> evaluate -> result.
#pragma once

#include <filesystem>
#include <optional>

#include "dialogue_system.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/results/result.hpp"
#include "run_listener.hpp"

namespace dialgym::host {

// How to run. None of it changes the result.
struct RunControl {
  std::filesystem::path out;         // Empty to save nothing.
  std::filesystem::path transcript;  // Empty for none.
  std::size_t threads = 0;           // 0 for every core.
  bool resume = false;
  std::optional<double> checkpoint_seconds;
  RunListener* listener = nullptr;
};

// With `resume`, a finished run returns its stored result. With Split::validation it simulates no test dialogue: the
// result's `test` holds the validation scores, and is saved as validation.json, which no report reads.
RunResult run_experiment(Registry& registry, const RunConfig& config, const RunControl& control,
                         Split split = Split::test);

// Scores the system on `count` test dialogues of `run_seed`.
TestResult run_test(const DialogueSystem& system, std::uint64_t run_seed, std::size_t count, const RunControl& control);

}  // namespace dialgym::host
