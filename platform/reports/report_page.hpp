// index.html: the tables, the data of their charts, and sample dialogues.
#pragma once

#include "installed_tasks.hpp"
#include "page.hpp"

namespace dialgym::host::reports {

std::string render_report_page(const Page& page, Registry& registry, std::span<const Leaderboard> leaderboards,
                               std::span<const std::string> omission_lines);

}  // namespace dialgym::host::reports
