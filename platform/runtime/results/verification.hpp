// Checking a stored result by simulating its test actions again. It takes the stored document, since any part of it
// may have been edited.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "platform/runtime/env/environment.hpp"
#include "platform/runtime/loader/registry.hpp"
#include "platform/runtime/training/run_listener.hpp"
#include "scores.hpp"

namespace dialgym::host {

// The task of a result. Throws BadInput unless this machine has it at the same version and with the same data.
std::unique_ptr<Task> open_result_task(Registry& registry, const Json& result);

// Simulates test dialogue `index` of the result. False if its actions are not one complete dialogue.
bool replay_test_dialogue(Environment& environment, const Json& result, std::size_t index);

// Whether an installed policy with this id lets the domain's expert decide.
bool is_expert_policy(Registry& registry, const std::string& id);

struct Verification {
  std::vector<std::string> mismatches;  // Empty if the result holds; then the members below are set.
  Scores means;
  std::size_t dialogue_count = 0;
  OptionList changed_options;
};

// With `retrain`, it also repeats the whole run. Throws BadInput if the result cannot be checked.
Verification verify_result(Registry& registry, const std::filesystem::path& file, bool retrain,
                           RunListener* listener = nullptr);

}  // namespace dialgym::host
