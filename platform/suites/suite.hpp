// Parses and validates a suite file; docs/leaderboard.md describes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "grid.hpp"
#include "platform/runtime/results/identity.hpp"

namespace dialgym::host {

// In an output directory: the suite that `bench` last ran there.
inline constexpr std::string_view manifest_name = "suite.json";
inline constexpr int manifest_format = 1;
// In a run's directory: the cause of its last failure.
inline constexpr std::string_view failure_name = "failure.txt";

// Runs that differ only in their seed.
struct Cell {
  std::string directory;              // TASK/ENCODER/POLICY, then KEY=VALUE for each key of `grid_point`.
  std::string task, encoder, policy;  // As the suite names them: ids or variants.
  GridPoint grid_point;
  RunConfig config;
  RunIdentity identity;  // Of its runs, except for the seed.
};

struct Suite {
  std::vector<Cell> cells;
  std::vector<std::uint64_t> seeds;
  std::vector<std::uint64_t> tuning_seeds{};  // None of them is in `seeds`.
};

enum class SuiteCommand : std::uint8_t { bench, tune };

// Throws BadInput, naming the file and the cell, unless every run can start.
Suite read_suite(const std::filesystem::path& file, SuiteCommand command);

void write_manifest(const Suite& suite, const std::filesystem::path& output_directory);

// The run's directory, relative to the output directory.
std::string make_run_name(std::string_view cell_directory, std::uint64_t seed);

// With the wildcards *, ? and [...].
bool matches_glob(const std::string& pattern, const std::string& name);

}  // namespace dialgym::host
