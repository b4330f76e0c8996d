#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace dialgym::host::reports {

// Writes index.html and leaderboard.md, .csv and .tex for the results under `paths`, and prints the Markdown.
// `baseline` names the entry that the others are compared with.
void write_report(std::span<const std::filesystem::path> paths, const std::filesystem::path& output_directory,
                  const std::optional<std::string>& baseline = {});

}  // namespace dialgym::host::reports
