// Leaderboards as Markdown, CSV, LaTeX and HTML tables.
#pragma once

#include "leaderboard.hpp"

namespace dialgym::host::reports {

// A paragraph that explains the columns of these leaderboards.
std::string describe_methods(std::span<const Leaderboard> leaderboards);

// `omission_lines` say what is missing or in no table.
std::string format_markdown(std::span<const Leaderboard> leaderboards, std::span<const std::string> omission_lines);
std::string format_csv(std::span<const Leaderboard> leaderboards);
// Tables for booktabs, to \input.
std::string format_latex(std::span<const Leaderboard> leaderboards);
std::string format_html_table(const Leaderboard& leaderboard);

}  // namespace dialgym::host::reports
