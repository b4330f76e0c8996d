// Finding and reading all results and suites under some paths.
#pragma once

#include <set>
#include <span>

#include "run_record.hpp"

namespace dialgym::host::reports {

// A result file or a run that is in no table.
struct Omission {
  std::filesystem::path file;
  std::string reason;
};

struct RunCollection {
  std::set<std::filesystem::path> roots;  // The given paths, canonical.
  std::vector<RunRecord> runs;            // By path. Includes the unfinished runs of suites.
  std::vector<Omission> omissions;

  // For a page that may be published: starts at the root that contains `directory`, and has no secret seed.
  // Empty if no root contains it.
  std::string get_display_path(const std::filesystem::path& directory) const;
};

// Every result and suite manifest under these paths, sorted and without duplicates. Skips hidden directories.
std::vector<std::filesystem::path> find_files(std::span<const std::filesystem::path> paths);

// Throws BadInput if it finds nothing that it can read.
RunCollection collect_runs(std::span<const std::filesystem::path> paths);

// Replaces each number that is large enough to be a secret seed.
std::string redact_secret_seeds(std::string_view text);

}  // namespace dialgym::host::reports
