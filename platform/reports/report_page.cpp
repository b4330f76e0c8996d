#include "report_page.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <nlohmann/json.hpp>

#include <dialgym/format.hpp>

#include "escaping.hpp"
#include "platform/runtime/support/parallel.hpp"
#include "tables.hpp"

namespace dialgym::host::reports {
namespace {

// The rows that get pairwise comparisons and sample dialogues.
std::span<const LeaderboardRow> get_top_rows(const Leaderboard& leaderboard) {
  return std::span(leaderboard.rows).first(std::min(leaderboard.rows.size(), 12UZ));
}

// Columns: dialogues, then for success and for reward the mean and the band that holds 80% of the seeds.
Json make_curve(std::span<const RunRecord* const> runs, std::vector<CurvePoint> RunRecord::* curve) {
  std::map<std::size_t, std::array<std::vector<double>, 2>> metrics_by_dialogues;
  for (const RunRecord* run : runs) {
    for (const CurvePoint& point : run->*curve) {
      auto& [successes, rewards] = metrics_by_dialogues[point.dialogues];
      successes.push_back(point.success);
      rewards.push_back(point.reward);
    }
  }
  Json points = Json::array();
  for (const auto& [dialogues, metrics] : metrics_by_dialogues) {
    Json& point = points.emplace_back(Json::array({dialogues}));
    for (const std::vector<double>& values : metrics) {
      const Interval band = compute_quantile_range(values, 0.1);
      for (const double value : {compute_mean(values), band.low, band.high}) point.push_back(round_for_chart(value));
    }
  }
  return points;
}

std::map<std::string, double> compute_failure_rates(const LeaderboardRow& row) {
  std::map<std::string, double> rates;
  for (const std::vector<const RunRecord*>& task_runs : row.runs) {
    const auto divisor = static_cast<double>(task_runs.size() * row.runs.size());
    for (const RunRecord* run : task_runs) {
      for (const auto& [cause, rate] : run->failure_rates) rates[cause] += rate / divisor;
    }
  }
  return rates;
}

Json serialize_estimate(const Estimate& estimate) {
  const Interval interval = estimate.interval.value_or(Interval{estimate.value, estimate.value});
  return {round_for_chart(estimate.value), round_for_chart(interval.low), round_for_chart(interval.high)};
}

// Against each ranked row of `others`; null where they share too few seeds.
Json make_improvement_probabilities(const LeaderboardRow& row, std::span<const LeaderboardRow> others) {
  const SeedScores rewards = row.get_scores(&RunRecord::reward);
  Json probabilities = Json::array();
  for (const LeaderboardRow& other : others) {
    if (!other.rank) continue;
    const auto probability = estimate_probability_of_improvement(rewards, other.get_scores(&RunRecord::reward));
    probabilities.push_back(probability && &other != &row ? Json(round_for_chart(probability->value)) : Json());
  }
  return probabilities;
}

Json make_chart_data(const Leaderboard& leaderboard) {
  const bool has_validation = std::ranges::none_of(leaderboard.rows, [](const LeaderboardRow& row) {
    return std::ranges::any_of(row.runs.front(), [](const RunRecord* run) {
      return !run->training_curve.empty() && run->validation_curve.size() < 2;
    });
  });
  const std::span top_rows = get_top_rows(leaderboard);
  Json rows = Json::array();
  for (const LeaderboardRow& row : leaderboard.rows) {
    if (!row.metrics) continue;
    Json series{{"name", make_printable(row.entry->name)},
                {"success", serialize_estimate(row.metrics->success.mean)},
                {"reward", serialize_estimate(row.metrics->reward.mean)},
                {"cpu", row.metrics->cpu_seconds.value_or(NAN)},
                {"failures", compute_failure_rates(row)},
                {"settings", row.entry->example->system}};
    if (!leaderboard.is_multi_task()) {
      // An outside agent may have only a validation curve.
      const bool is_validation = has_validation || std::ranges::all_of(row.runs.front(), [](const RunRecord* run) {
                                   return run->training_curve.empty();
                                 });
      series["curve"] =
          make_curve(row.runs.front(), is_validation ? &RunRecord::validation_curve : &RunRecord::training_curve);
      if (is_validation != has_validation) series["curveSuffix"] = " (validation)";
    }
    if (row.difference) series["difference"] = serialize_estimate(row.difference->reward);
    if (row.rank && rows.size() < top_rows.size()) series["beats"] = make_improvement_probabilities(row, top_rows);
    rows.push_back(std::move(series));
  }
  Properties experiment = get_experiment_settings(leaderboard);
  experiment.erase("task.error_rate");  // The x axis of the charts that combine leaderboards.
  return {{"task", leaderboard.is_multi_task() ? Json() : Json(make_printable(leaderboard.title))},
          {"errorRate", leaderboard.example->error_rate},
          {"changedOptions", make_printable(leaderboard.changed_options)},
          {"experiment", experiment},
          {"baseline", leaderboard.baseline != nullptr ? Json(make_printable(leaderboard.baseline->name)) : Json()},
          {"curves", has_validation ? "validation" : "training"},
          {"rows", std::move(rows)}};
}

std::string render_user_turn(const SampleTurn& turn) {
  std::string html;
  if (!turn.text) {
    html = escape_html_line(turn.user_act);
    return turn.misheard_act ? html + format_text(" <i>heard as {}</i>", escape_html_line(*turn.misheard_act)) : html;
  }
  for (const auto line : std::views::split(*turn.text, '\n')) html += escape_html_line(std::string_view(line)) + "<br>";
  return html + format_text("<i>meant as {}</i>", escape_html_line(turn.user_act));
}

std::string render_samples(const SampleDialogues& samples) {
  std::string html;
  for (const SampleDialogue& dialogue : samples.dialogues) {
    html += format_text("<details><summary>{}</summary><p>Goal: {}</p><ol>", escape_html_line(dialogue.title),
                        escape_html_line(dialogue.goal));
    for (const SampleTurn& turn : dialogue.turns) {
      html += "<li><b>user</b> " + render_user_turn(turn);
      if (turn.system_act) html += format_text("<br><b>system</b> {}", escape_html_line(*turn.system_act));
      html += "</li>";
    }
    html += "</ol></details>\n";
  }
  for (const std::string& notice : samples.notices) html += format_text("<p>{}</p>", escape_html_line(notice));
  return html;
}

std::string render_body(Registry& registry, std::span<const Leaderboard> leaderboards,
                        std::span<const std::string> omission_lines) {
  std::string html = format_text("<h1>Leaderboard</h1><p>{}</p>\n<nav>", describe_methods(leaderboards));
  for (std::size_t index = 0; index < leaderboards.size(); ++index) {
    html += format_text(R"(<a href="#table-{}" title="{}">{}</a> )", index,
                        escape_html_line(leaderboards[index].description), escape_html_line(leaderboards[index].title));
  }
  html += "</nav>\n";
  if (!omission_lines.empty()) {
    html += "<aside><h2>Missing or left out</h2><ul>";
    for (const std::string& line : omission_lines) html += format_text("<li>{}</li>", escape_html_line(line));
    html += "</ul></aside>\n";
  }
  for (std::size_t index = 0; index < leaderboards.size(); ++index) {
    const Leaderboard& leaderboard = leaderboards[index];
    html += format_text(R"(<section id="table-{}"><h2>{}</h2><p>{}</p>{})", index, escape_html_line(leaderboard.title),
                        escape_html_line(leaderboard.description), format_html_table(leaderboard));
    html += R"(<details class="drawn"><summary>Charts</summary><div class="charts"></div></details>)";
    if (!leaderboard.is_multi_task()) {
      html += format_text(R"(<details class="samples"><summary>Sample dialogues</summary>{}</details>)",
                          render_samples(replay_sample_dialogues(registry, get_top_rows(leaderboard))));
    }
    html += "</section>\n";
  }
  return html;
}

}  // namespace

std::string render_report_page(const Page& page, Registry& registry, std::span<const Leaderboard> leaderboards,
                               std::span<const std::string> omission_lines) {
  Json::array_t charts(leaderboards.size());
  parallel_for(charts.size(), 0, [&](std::size_t index) { charts[index] = make_chart_data(leaderboards[index]); });
  return page.render("Leaderboard", render_body(registry, leaderboards, omission_lines), Json(std::move(charts)));
}

}  // namespace dialgym::host::reports
