#include "candidates.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include <nlohmann/json.hpp>

#include "platform/console/console.hpp"
#include "platform/reports/escaping.hpp"
#include "platform/runtime/results/run_directory.hpp"
#include "platform/runtime/support/json_errors.hpp"

namespace dialgym::host::tuning {
namespace {

using reports::SeedScores;

double get_mean(const SeedScores& scores) { return reports::estimate_mean(scores).value; }

// Every candidate plays the same dialogues on a seed, so the difference is paired.
SeedScores subtract_scores(SeedScores scores, const SeedScores& best) {
  for (std::size_t task = 0; task < scores.size(); ++task) {
    for (std::size_t seed = 0; seed < scores[task].size(); ++seed) scores[task][seed].value -= best[task][seed].value;
  }
  return scores;
}

// "-0.89 (-2.07 to 0.28)": the mean, and its 95% interval over seeds if there are several.
std::string format_mean(const SeedScores& scores, double scale) {
  const reports::MeanEstimate mean = reports::estimate_mean(scores);
  const std::optional<Interval> interval = reports::compute_t_interval(mean);
  return format_text("{:.2f}{}", scale * mean.value,
                     interval ? format_text(" ({:.2f} to {:.2f})", scale * interval->low, scale * interval->high) : "");
}

}  // namespace

std::vector<Candidate> group_candidates(const Suite& suite) {
  std::vector<Candidate> candidates;
  std::map<std::string, std::size_t> indexes;
  std::set<std::string> tasks;
  for (const Cell& cell : suite.cells) {
    std::string name = cell.identity.learns ? format_text("{} + {}", cell.encoder, cell.policy) : cell.policy;
    const std::string settings = cell.grid_point.empty() ? "" : ", " + format_grid_point(cell.grid_point);
    const auto [entry, is_new] = indexes.emplace(cell.encoder + '\n' + cell.policy + settings, candidates.size());
    if (is_new) candidates.push_back({name + settings, {}});
    candidates[entry->second].cells.push_back(cell);
    tasks.insert(cell.task);
  }
  for (const Candidate& candidate : candidates) {
    if (candidate.cells.size() == tasks.size()) continue;
    throw BadInput(
        "{} runs on {} of the {} tasks, and `tune` compares means over all; remove the [[skip]] or task "
        "variant that excludes it, or tune each task in a suite of its own",
        candidate.name, candidate.cells.size(), tasks.size());
  }
  return candidates;
}

CellScores read_scores(std::span<const Cell> cells, std::vector<std::uint64_t> seeds,
                       const std::filesystem::path& directory, Split split) {
  std::ranges::sort(seeds);
  CellScores scores{SeedScores(cells.size()), SeedScores(cells.size()), SeedScores(cells.size())};
  for (std::size_t index = 0; index < cells.size(); ++index) {
    for (const std::uint64_t seed : seeds) {
      const std::filesystem::path file =
          directory / make_run_name(cells[index].directory, seed) / get_result_name(split);
      const Json result = read_json(file);
      translate_json_errors(file.string(), [&] {
        const Json& means = result.at(split == Split::test ? "test" : "validation");
        scores.success[index].push_back({seed, means.at("success").get<double>()});
        scores.reward[index].push_back({seed, means.at("reward").get<double>()});
        scores.turns[index].push_back({seed, means.at("turns").get<double>()});
      });
    }
  }
  return scores;
}

void rank_candidates(std::vector<Candidate>& candidates, Metric metric) {
  std::ranges::stable_sort(candidates, std::greater{}, [&](const Candidate& candidate) {
    return std::pair(get_mean(candidate.scores.get(metric)), get_mean(candidate.scores.reward));
  });
}

std::string format_ranking(std::span<const Candidate> candidates, Metric metric) {
  constexpr std::size_t max_rows = 20;
  std::string text =
      format_text("rank  reward  success  {:32}  candidate\n",
                  metric == Metric::reward ? "reward difference (95%)" : "success difference (95%), points");
  for (std::size_t index = 0; index < std::min(max_rows, candidates.size()); ++index) {
    const auto& [name, cells, scores] = candidates[index];
    const SeedScores difference = subtract_scores(scores.get(metric), candidates.front().scores.get(metric));
    text += format_text(
        "{:4}  {:6.2f}  {:6.1f}%  {:32}  {}\n", index + 1, get_mean(scores.reward), 100 * get_mean(scores.success),
        index == 0 ? "" : format_mean(difference, metric == Metric::reward ? 1 : 100), escape_control_characters(name));
  }
  if (candidates.size() > max_rows) text += format_text("      and {} more\n", candidates.size() - max_rows);
  return text;
}

std::string format_ranking_csv(std::span<const Candidate> candidates, Metric metric) {
  std::set<std::string> keys;
  for (const Candidate& candidate : candidates) keys.insert_range(std::views::keys(candidate.cells.front().grid_point));
  std::string text = "rank,encoder,policy";
  for (const std::string& key : keys) text += ',' + key;
  text += ",validation_success,validation_reward,validation_turns,difference,difference_low,difference_high\n";
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const auto& [name, cells, scores] = candidates[index];
    const Cell& cell = cells.front();
    text += format_text("{},{},{}", index + 1, reports::escape_csv(cell.encoder), reports::escape_csv(cell.policy));
    for (const std::string& key : keys) {
      const auto found = std::ranges::find(cell.grid_point, key, &GridPoint::value_type::first);
      text += ',' + (found == cell.grid_point.end() ? "" : reports::escape_csv_value(found->second));
    }
    const reports::MeanEstimate difference =
        reports::estimate_mean(subtract_scores(scores.get(metric), candidates.front().scores.get(metric)));
    const std::optional<Interval> interval = reports::compute_t_interval(difference);
    text += format_text(",{:.6g},{:.6g},{:.6g},{:.6g},{}\n", get_mean(scores.success), get_mean(scores.reward),
                        get_mean(scores.turns), difference.value,
                        interval ? format_text("{:.6g},{:.6g}", interval->low, interval->high) : ",");
  }
  return text;
}

}  // namespace dialgym::host::tuning
