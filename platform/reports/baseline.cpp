#include "baseline.hpp"

#include <algorithm>
#include <set>

#include <dialgym/error.hpp>
#include <dialgym/format.hpp>

#include "escaping.hpp"
#include "platform/runtime/support/text.hpp"

namespace dialgym::host::reports {
namespace {

const LeaderboardRow* find_baseline_row(const Leaderboard& leaderboard, const std::string& name) {
  std::vector<const LeaderboardRow*> policy_matches;
  std::string matching_names;
  for (const LeaderboardRow& row : leaderboard.rows) {
    if (row.entry->name == name) return &row;
    if (row.entry->example->policy_name != name) continue;
    policy_matches.push_back(&row);
    append_item(matching_names, format_text("'{}'", row.entry->name));
  }
  if (policy_matches.size() > 1) {
    throw BadInput("--baseline '{}' matches {} entries of {}; expected one of {}", make_printable(name),
                   policy_matches.size(), make_printable(leaderboard.title), make_printable(matching_names));
  }
  return policy_matches.empty() ? nullptr : policy_matches.front();
}

std::optional<BaselineDifference> compute_difference(const LeaderboardRow& row, const LeaderboardRow& baseline,
                                                     std::size_t test_dialogues) {
  const auto estimate = [&](double RunRecord::* metric) {
    return estimate_paired_difference(row.get_entry_scores(metric), baseline.get_entry_scores(metric), test_dialogues);
  };
  const std::optional<Estimate> success = estimate(&RunRecord::success);
  const std::optional<Estimate> reward = estimate(&RunRecord::reward);
  if (!success || !reward) return std::nullopt;
  BaselineDifference difference{*success, *reward};
  if (auto& interval = difference.success.interval) {
    *interval = {std::max(interval->low, -1.0), std::min(interval->high, 1.0)};
  }
  const SeedScores scores = row.get_scores(&RunRecord::reward);
  const SeedScores baseline_scores = baseline.get_scores(&RunRecord::reward);
  for (std::size_t task = 0; task < scores.size(); ++task) {
    for_each_shared_seed(scores[task], baseline_scores[task], [&](auto... /*pair*/) { ++difference.pair_count; });
  }
  return difference;
}

}  // namespace

void compare_with_baseline(std::span<Leaderboard> leaderboards, const std::string& name) {
  std::set<std::string> entry_names;
  bool is_found = false;
  for (Leaderboard& leaderboard : leaderboards) {
    for (const LeaderboardRow& row : leaderboard.rows) entry_names.insert(row.entry->name);
    const LeaderboardRow* baseline = find_baseline_row(leaderboard, name);
    if (baseline == nullptr) continue;
    is_found = true;
    leaderboard.baseline = baseline->entry;
    for (LeaderboardRow& row : leaderboard.rows) {
      if (&row == baseline || !row.metrics) continue;
      row.difference = compute_difference(row, *baseline, leaderboard.example->test_dialogues);
      if (!row.difference) {
        append_item(row.note, "no seed paired with the baseline", "; ");
      } else if (row.difference->pair_count < std::max(row.run_count, baseline->run_count)) {
        append_item(row.note, format_text("runs paired with the baseline: {}", row.difference->pair_count), "; ");
      }
    }
  }
  if (!is_found) {
    const std::vector<std::string> candidates(entry_names.begin(), entry_names.end());
    throw BadInput("--baseline '{}' is not an entry or a policy of these results; {}", make_printable(name),
                   make_printable(suggest_name(name, candidates, "a report without --baseline lists the entries")));
  }
}

}  // namespace dialgym::host::reports
