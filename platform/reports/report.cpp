#include "report.hpp"

#include <array>

#include "baseline.hpp"
#include "escaping.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/parallel.hpp"
#include "report_page.hpp"
#include "tables.hpp"

namespace dialgym::host::reports {
namespace {

namespace fs = std::filesystem;

// A damaged result is already among the omissions, with its error.
void add_unfinished_runs(RunCollection& collection, Registry& registry) {
  std::map<Properties, bool> is_public_by_conditions;
  for (const RunRecord& run : collection.runs) {
    if (run.status == RunStatus::not_run) {
      collection.omissions.emplace_back(run.file, "not run");
    } else if (run.status == RunStatus::outdated) {
      collection.omissions.emplace_back(run.file, "not run since the suite changed");
    } else if (run.status == RunStatus::failed) {
      const auto [is_public, is_new] = is_public_by_conditions.try_emplace(run.conditions);
      if (is_new) is_public->second = is_task_data_public(registry, run);
      // An error message may quote the data of a task that it trained or was tested on, or a secret test dialogue.
      const bool shows_message = is_public->second && !run.system.contains("trained on") && !may_be_secret(run.seed);
      collection.omissions.emplace_back(
          run.file, shows_message ? "failed: " + run.failure_message : "failed (see failure.txt in its directory)");
    }
  }
}

// One line for each reason: the count, the reason and the first few directories.
std::vector<std::string> summarise_omissions(const RunCollection& collection) {
  constexpr std::size_t max_listed = 5;
  std::map<std::string, std::vector<const fs::path*>> files_by_reason;
  for (const Omission& omission : collection.omissions) {
    files_by_reason[redact_secret_seeds(omission.reason)].push_back(&omission.file);
  }
  std::vector<std::string> lines;
  for (const auto& [reason, files] : files_by_reason) {
    std::string list;
    for (const fs::path* file : std::span(files).first(std::min(files.size(), max_listed))) {
      const std::string directory = collection.get_display_path(file->parent_path());
      append_item(list, directory.empty() ? redact_secret_seeds(file->filename().native()) : directory);
    }
    if (files.size() > max_listed) list += ", ...";
    lines.push_back(format_text("{} {}, {}: {}", files.size(), files.size() == 1 ? "run" : "runs", reason, list));
  }
  return lines;
}

}  // namespace

void write_report(std::span<const fs::path> paths, const fs::path& output_directory,
                  const std::optional<std::string>& baseline) {
  const Page page("report.js");
  RunCollection collection = collect_runs(paths);
  for (const Omission& unreadable : collection.omissions) {
    log_message("warning: {} {}", make_printable(unreadable.file.native()), make_printable(unreadable.reason));
  }
  Registry registry = open_registry();
  const std::vector<Entry> entries = make_entries(collection);
  std::vector<Leaderboard> leaderboards =
      make_leaderboards(entries, {[&](const RunRecord& run) { return get_changed_task_options(registry, run); },
                                  [&](const RunRecord& run) { return is_expert_run(registry, run); }});
  parallel_for(leaderboards.size(), 0, [&](std::size_t index) { score_leaderboard(leaderboards[index]); });
  if (baseline) compare_with_baseline(leaderboards, *baseline);
  add_unfinished_runs(collection, registry);
  const std::vector<std::string> omission_lines = summarise_omissions(collection);

  const std::string markdown = format_markdown(leaderboards, omission_lines);
  const fs::path page_file = output_directory / "index.html";
  ensure_directory(output_directory);
  std::array writers{AtomicFileWriter(page_file, render_report_page(page, registry, leaderboards, omission_lines)),
                     AtomicFileWriter(output_directory / "leaderboard.md", markdown),
                     AtomicFileWriter(output_directory / "leaderboard.csv", format_csv(leaderboards)),
                     AtomicFileWriter(output_directory / "leaderboard.tex", format_latex(leaderboards))};
  for (AtomicFileWriter& writer : writers) writer.commit();
  write_stdout(markdown);
  log_message("Wrote {}, with leaderboard.md, .csv and .tex beside it.", make_printable(page_file.native()));
}

}  // namespace dialgym::host::reports
