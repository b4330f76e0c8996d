// The systems that `dialgym tune` compares, and their scores on validation dialogues.
#pragma once

#include <span>

#include "platform/reports/statistics.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "platform/suites/suite.hpp"

namespace dialgym::host::tuning {

enum class Metric : std::uint8_t { reward, success };

// For each cell, the mean of each seed's dialogues.
struct CellScores {
  reports::SeedScores success, reward, turns;

  const reports::SeedScores& get(Metric metric) const { return metric == Metric::reward ? reward : success; }
};

// An encoder, a policy and a point of the grid.
struct Candidate {
  std::string name;         // "sorted + lspi, policy.ridge=2"
  std::vector<Cell> cells;  // One for each task, in the suite's order.
  CellScores scores{};
};

// Throws BadInput unless every candidate has every task.
std::vector<Candidate> group_candidates(const Suite& suite);

// Reads the finished runs under `directory`.
CellScores read_scores(std::span<const Cell> cells, std::vector<std::uint64_t> seeds,
                       const std::filesystem::path& directory, Split split);

// Best first, by the mean of `metric` over seeds and tasks; then by reward; then in the suite's order.
void rank_candidates(std::vector<Candidate>& candidates, Metric metric);

// The candidates are ranked. The text has the first 20, and the CSV all.
std::string format_ranking(std::span<const Candidate> candidates, Metric metric);
std::string format_ranking_csv(std::span<const Candidate> candidates, Metric metric);

}  // namespace dialgym::host::tuning
