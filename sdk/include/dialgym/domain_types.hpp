// What passes between the host and a domain's classes. abi/env.h says what each means.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "abi/env.h"
#include "actions.hpp"

namespace dialgym {

using DataFolders = std::vector<std::filesystem::path>;

struct TaskEntry {
  std::string id;
  std::string summary;
  bool available = true;
};

struct View {
  std::span<float> observation;
  std::span<std::uint8_t> mask;
};

struct Outcome {
  float reward = 0;
  bool done = false;
  bool success = false;
  std::int32_t failure_cause = DG_NONE;
};

struct Script {
  std::uint64_t seed = 0;
  std::span<const std::int32_t> actions;  // A task that takes sets or full acts reads them as PackedActions.
};

}  // namespace dialgym
