// Paired differences between each entry of a leaderboard and an entry that the user chose.
#pragma once

#include "leaderboard.hpp"

namespace dialgym::host::reports {

// Sets Leaderboard::baseline and LeaderboardRow::difference in each scored leaderboard that has an entry called `name`,
// or else one whose policy is. Throws BadInput if no leaderboard has one, or if a leaderboard has several.
void compare_with_baseline(std::span<Leaderboard> leaderboards, const std::string& name);

}  // namespace dialgym::host::reports
