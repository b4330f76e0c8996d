#include "tables.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <vector>

#include <dialgym/format.hpp>

#include "escaping.hpp"

namespace dialgym::host::reports {
namespace {

struct TableCell {
  std::string text = "-";
  std::optional<double> sort_key{};
  std::string interval{};
};

struct TableColumn {
  std::string heading;
  std::function<TableCell(const LeaderboardRow&)> make_cell;
  bool is_text = false;
};

using TableColumns = std::vector<TableColumn>;
using MetricNames = std::set<std::string>;

struct ScoreFormat {
  std::string_view name, unit;
  MetricSummary RowMetrics::* summary;
  Estimate BaselineDifference::* difference;
  double scale;
  int precision;
};

constexpr std::array score_formats{
    ScoreFormat{"Success", " %", &RowMetrics::success, &BaselineDifference::success, 100, 1},
    ScoreFormat{"Reward", "", &RowMetrics::reward, &BaselineDifference::reward, 1, 2}};

MetricNames list_task_metrics(std::span<const Leaderboard> leaderboards) {
  MetricNames names;
  for (const Leaderboard& leaderboard : leaderboards) {
    for (const LeaderboardRow& row : leaderboard.rows) {
      if (!row.metrics) continue;
      for (const auto& [name, mean] : row.metrics->task_metrics) names.insert(name);
    }
  }
  return names;
}

std::optional<double> find_task_metric(const LeaderboardRow& row, const std::string& name) {
  if (!row.metrics || !row.metrics->task_metrics.contains(name)) return std::nullopt;
  return row.metrics->task_metrics.at(name);
}

TableCell make_cell(const Estimate& estimate, double scale, int precision, bool is_signed = false) {
  const auto format_number = [&](double value) {
    return format_text("{}{:.{}f}", is_signed && value > 0 ? "+" : "", value * scale, precision);
  };
  TableCell cell{format_number(estimate.value), estimate.value};
  if (const auto& interval = estimate.interval) {
    cell.interval = format_text("({}, {})", format_number(interval->low), format_number(interval->high));
  }
  return cell;
}

TableCell make_rank_cell(const LeaderboardRow& row) {
  if (!row.rank) return {};
  TableCell cell{std::to_string(row.rank->best), row.rank->best + row.rank->worst};
  if (row.rank->worst > row.rank->best) cell.text += format_text("-{} tie", row.rank->worst);
  return cell;
}

TableCell make_score_cell(const LeaderboardRow& row, const ScoreFormat& score, Estimate MetricSummary::* statistic) {
  return row.metrics ? make_cell((*row.metrics).*score.summary.*statistic, score.scale, score.precision) : TableCell{};
}

// At the precision of the table.
bool has_distinct_iqm(const LeaderboardRow& row, const ScoreFormat& score) {
  return make_score_cell(row, score, &MetricSummary::iqm).text !=
         make_score_cell(row, score, &MetricSummary::mean).text;
}

bool has_iqm_column(const Leaderboard& leaderboard, const ScoreFormat& score) {
  return std::ranges::any_of(leaderboard.rows, [&](const LeaderboardRow& row) { return has_distinct_iqm(row, score); });
}

void add_score_columns(TableColumns& columns, const Leaderboard& leaderboard, const ScoreFormat& score) {
  columns.emplace_back(format_text("{}{}", score.name, score.unit), [score](const LeaderboardRow& row) {
    return make_score_cell(row, score, &MetricSummary::mean);
  });
  if (has_iqm_column(leaderboard, score)) {
    columns.emplace_back(format_text("{} IQM", score.name), [score](const LeaderboardRow& row) {
      const TableCell cell = make_score_cell(row, score, &MetricSummary::iqm);
      return row.metrics && !has_distinct_iqm(row, score) ? TableCell{"same", cell.sort_key} : cell;
    });
  }
  if (const Entry* baseline = leaderboard.baseline) {
    columns.emplace_back(format_text("{} difference", score.name), [score, baseline](const LeaderboardRow& row) {
      if (row.entry == baseline) return TableCell{"baseline", 0};
      if (!row.difference) return TableCell{};
      return make_cell((*row.difference).*score.difference, score.scale, score.precision, true);
    });
  }
}

TableColumns make_columns(const Leaderboard& leaderboard) {
  TableColumns columns{{"Rank", make_rank_cell},
                       {"Entry", [](const LeaderboardRow& row) { return TableCell{row.entry->name}; }, true}};
  columns.emplace_back("Runs", [](const LeaderboardRow& row) {
    return TableCell{format_text("{}/{}", row.run_count, row.expected_run_count), row.run_count};
  });
  for (const ScoreFormat& score : score_formats) add_score_columns(columns, leaderboard, score);
  columns.emplace_back("Turns", [](const LeaderboardRow& row) {
    return row.metrics ? make_cell({row.metrics->turns}, 1, 1) : TableCell{};
  });
  columns.emplace_back("Beats next", [](const LeaderboardRow& row) {
    return row.beats_next ? make_cell(*row.beats_next, 1, 2) : TableCell{};
  });
  columns.emplace_back("CPU s", [](const LeaderboardRow& row) {
    const std::optional<double> seconds = row.metrics ? row.metrics->cpu_seconds : std::nullopt;
    return seconds ? make_cell({*seconds}, 1, *seconds < 1 ? 3 : 1) : TableCell{};
  });
  for (const std::string& name : list_task_metrics({&leaderboard, 1})) {
    columns.emplace_back(name, [name](const LeaderboardRow& row) {
      const std::optional<double> mean = find_task_metric(row, name);
      return mean ? make_cell({*mean}, 1, 3) : TableCell{};
    });
  }
  columns.emplace_back("Note", [](const LeaderboardRow& row) { return TableCell{row.note}; }, true);
  return columns;
}

// The cells of `row`, or the headings if it is null.
std::string join_cells(const TableColumns& columns, const LeaderboardRow* row, std::string (*escape)(std::string_view),
                       std::string_view separator) {
  std::string line;
  for (const TableColumn& column : columns) {
    const TableCell cell = row != nullptr ? column.make_cell(*row) : TableCell{column.heading};
    if (&column != &columns.front()) line += separator;
    line += escape(cell.text);
    if (!cell.interval.empty()) line += ' ' + cell.interval;
  }
  return line;
}

bool has_baseline(std::span<const Leaderboard> leaderboards) {
  return std::ranges::any_of(leaderboards,
                             [](const Leaderboard& leaderboard) { return leaderboard.baseline != nullptr; });
}

std::string format_csv_number(std::optional<double> value) { return value ? format_text("{:.6g}", *value) : ""; }

// Three cells: the value and the bounds of its interval.
std::string format_csv_estimate(const std::optional<Estimate>& estimate) {
  if (!estimate) return ",,";
  if (!estimate->interval) return format_text("{:.6g},,", estimate->value);
  return format_text("{:.6g},{:.6g},{:.6g}", estimate->value, estimate->interval->low, estimate->interval->high);
}

// Eight cells, each after a comma.
std::string format_csv_difference(const Leaderboard& leaderboard, const LeaderboardRow& row) {
  std::string cells = ',' + (leaderboard.baseline != nullptr ? escape_csv(leaderboard.baseline->name) : "");
  if (!row.difference) return cells + ",,,,,,,";
  return cells + format_text(",{},{},{}", row.difference->pair_count, format_csv_estimate(row.difference->success),
                             format_csv_estimate(row.difference->reward));
}

// By full key. A file option appears as its checksum.
Properties list_row_options(const Leaderboard& leaderboard, const LeaderboardRow& row) {
  Properties options = leaderboard.example->conditions;
  options.insert_range(row.entry->example->system);
  std::erase_if(options, [](const auto& option) {
    return !option.first.starts_with("task.") && !option.first.starts_with("encoder.") &&
           !option.first.starts_with("policy.");
  });
  return options;
}

// The mean over tasks and seeds of the last validation point. Empty unless every run has one.
std::string format_csv_validation(const LeaderboardRow& row, double CurvePoint::* score) {
  SeedScores scores;
  for (const std::vector<const RunRecord*>& task_runs : row.runs) {
    if (task_runs.empty()) return "";
    scores.emplace_back();
    for (const RunRecord* run : task_runs) {
      if (run->validation_curve.empty()) return "";
      scores.back().push_back({run->seed, run->validation_curve.back().*score});
    }
  }
  return format_csv_number(estimate_mean(scores).value);
}

std::string format_csv_row(const Leaderboard& leaderboard, const LeaderboardRow& row, const MetricNames& metric_names,
                           const std::set<std::string>& option_keys, bool has_differences) {
  const RunRecord& run = *row.entry->example;
  std::string line = format_text(
      "{},{},{},{},{},{},{},{},{},{},{}", escape_csv(leaderboard.title), escape_csv(leaderboard.description),
      run.budget.is_declared() ? std::to_string(run.budget.dialogues) : "", leaderboard.example->test_dialogues,
      row.rank ? format_text("{},{}", row.rank->best, row.rank->worst) : ",", escape_csv(row.entry->name),
      escape_csv(run.system.at("encoder")), escape_csv(run.system.at("policy")), run.is_remote, row.run_count,
      row.expected_run_count);
  const auto& metrics = row.metrics;
  for (const auto metric : {&RowMetrics::success, &RowMetrics::reward}) {
    for (const auto statistic : {&MetricSummary::mean, &MetricSummary::iqm}) {
      line += ',' + format_csv_estimate(metrics ? std::optional((*metrics).*metric.*statistic) : std::nullopt);
    }
  }
  line +=
      format_text(",{},{},{},{}", format_csv_estimate(row.beats_next), metrics ? format_csv_number(metrics->turns) : "",
                  metrics ? format_csv_number(metrics->cpu_seconds) : "", escape_csv(row.note));
  if (has_differences) line += format_csv_difference(leaderboard, row);
  for (const auto score : {&CurvePoint::success, &CurvePoint::reward}) line += ',' + format_csv_validation(row, score);
  const Properties options = list_row_options(leaderboard, row);
  for (const std::string& key : option_keys)
    line += ',' + (options.contains(key) ? escape_csv_value(options.at(key)) : "");
  for (const std::string& name : metric_names) line += ',' + format_csv_number(find_task_metric(row, name));
  return line + '\n';
}

std::string format_latex_table(const std::string& caption, std::span<const LeaderboardRow> rows,
                               const TableColumns& columns) {
  std::string text = format_text("\n\\begin{{table}}[htbp]\n\\centering\n\\caption{{{}}}\n", escape_latex(caption));
  text += R"(\resizebox{\linewidth}{!}{\begin{tabular}{)";
  for (const TableColumn& column : columns) text += column.is_text ? 'l' : 'r';
  text += format_text("}}\n\\toprule\n{} \\\\\n\\midrule\n", join_cells(columns, nullptr, escape_latex, " & "));
  for (const LeaderboardRow& row : rows) text += join_cells(columns, &row, escape_latex, " & ") + " \\\\\n";
  return text + "\\bottomrule\n\\end{tabular}}\n\\end{table}\n";
}

}  // namespace

std::string describe_methods(std::span<const Leaderboard> leaderboards) {
  std::string text =
      "Means over seeds, with 95% intervals from Student's t. Entries are in order of mean reward. One ranks above "
      "another only if a paired t-test on their shared seeds, corrected for the number of pairs, separates them; tied "
      "entries show their possible ranks. One seed separates no learner from any entry. Beats next is the probability "
      "that a run of an entry earns more reward than a run of the entry below, and needs two seeds. An entry with an "
      "undeclared budget, a failed run or too few seeds has no rank. CPU is for one run, in seconds.";
  const auto has_iqm = [&](const ScoreFormat& score) {
    return std::ranges::any_of(leaderboards, [&](const Leaderboard& table) { return has_iqm_column(table, score); });
  };
  if (std::ranges::any_of(score_formats, has_iqm)) {
    text += " The interquartile mean (IQM) is shown where it differs from the mean.";
  }
  if (has_baseline(leaderboards)) {
    text +=
        " A difference is the entry minus the baseline, paired by seed. Its interval is not corrected for multiple "
        "comparisons.";
  }
  return text;
}

std::string format_markdown(std::span<const Leaderboard> leaderboards, std::span<const std::string> omission_lines) {
  std::string text = format_text("# Leaderboard\n\n{}\n", describe_methods(leaderboards));
  for (const Leaderboard& leaderboard : leaderboards) {
    const TableColumns columns = make_columns(leaderboard);
    text += format_text("\n## {}\n\n{}\n\n| {} |\n|", escape_markdown(leaderboard.title),
                        escape_markdown(leaderboard.description), join_cells(columns, nullptr, escape_markdown, " | "));
    for (const TableColumn& column : columns) text += column.is_text ? "---|" : "--:|";
    text += '\n';
    for (const LeaderboardRow& row : leaderboard.rows) {
      text += format_text("| {} |\n", join_cells(columns, &row, escape_markdown, " | "));
    }
  }
  if (!omission_lines.empty()) text += "\n## Missing or left out\n\n";
  for (const std::string& line : omission_lines) text += format_text("- {}\n", escape_markdown(line));
  return text;
}

std::string format_csv(std::span<const Leaderboard> leaderboards) {
  std::string text = "task,conditions,train,test,rank,worst_rank,entry,encoder,policy,remote,runs,expected_runs";
  for (const char* name : {"success", "success_iqm", "reward", "reward_iqm", "beats_next"}) {
    text += format_text(",{0},{0}_low,{0}_high", name);
  }
  text += ",turns,cpu_seconds,note";
  const bool has_differences = has_baseline(leaderboards);
  if (has_differences) {
    text += ",baseline,paired_runs";
    for (const char* name : {"success_difference", "reward_difference"})
      text += format_text(",{0},{0}_low,{0}_high", name);
  }
  text += ",validation_success,validation_reward";
  std::set<std::string> option_keys;
  for (const Leaderboard& leaderboard : leaderboards) {
    for (const LeaderboardRow& row : leaderboard.rows) {
      for (const auto& [key, value] : list_row_options(leaderboard, row)) option_keys.insert(key);
    }
  }
  for (const std::string& key : option_keys) text += ',' + escape_csv(key);
  const MetricNames metric_names = list_task_metrics(leaderboards);
  for (const std::string& name : metric_names) text += ',' + escape_csv(name);
  text += '\n';
  for (const Leaderboard& leaderboard : leaderboards) {
    for (const LeaderboardRow& row : leaderboard.rows) {
      text += format_csv_row(leaderboard, row, metric_names, option_keys, has_differences);
    }
  }
  return text;
}

std::string format_latex(std::span<const Leaderboard> leaderboards) {
  // LaTeX breaks no table across pages, and fails when 52 floats are pending.
  constexpr std::size_t rows_per_page = 36;
  constexpr std::size_t max_pending_floats = 24;
  std::string text =
      format_text("% Needs the packages booktabs and graphicx, and for some accents fontenc's T1.\n% {}\n{}\n",
                  describe_methods(leaderboards), latex_character_macro);
  std::size_t table_count = 0;
  for (const Leaderboard& leaderboard : leaderboards) {
    const std::span rows(leaderboard.rows);
    const TableColumns columns = make_columns(leaderboard);
    std::string continuation = "continued";
    append_item(continuation, leaderboard.changed_options);
    for (std::size_t start = 0; start < rows.size(); start += rows_per_page) {
      text += format_latex_table(
          format_text("{}: {}", leaderboard.title, start == 0 ? leaderboard.description : continuation),
          rows.subspan(start, std::min(rows_per_page, rows.size() - start)), columns);
      if (++table_count % max_pending_floats == 0) text += "\\clearpage\n";
    }
  }
  return text;
}

std::string format_html_table(const Leaderboard& leaderboard) {
  const TableColumns columns = make_columns(leaderboard);
  const auto get_class_attribute = [](const TableColumn& column) { return column.is_text ? R"( class="text")" : ""; };
  std::string html = R"(<div class="wide"><table><thead><tr>)";
  for (const TableColumn& column : columns) {
    html +=
        format_text("<th{}><button>{}</button></th>", get_class_attribute(column), escape_html_line(column.heading));
  }
  html += "</tr></thead><tbody>\n";
  for (const LeaderboardRow& row : leaderboard.rows) {
    html += row.rank ? "<tr>" : R"(<tr class="unranked">)";
    for (const TableColumn& column : columns) {
      const TableCell cell = column.make_cell(row);
      html += format_text("<td{}{}>{}{}</td>", get_class_attribute(column),
                          cell.sort_key ? format_text(R"( data-value="{:.6g}")", *cell.sort_key) : "",
                          escape_html_line(cell.text),
                          cell.interval.empty() ? "" : " <small>" + cell.interval + "</small>");
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace dialgym::host::reports
