#include "tune.hpp"

#include <dialgym/error.hpp>

#include "config_file.hpp"
#include "platform/console/console.hpp"
#include "platform/runtime/support/backup_file.hpp"

namespace dialgym::host::tuning {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view best_config_name = "best.toml", ranking_name = "tuning.csv";
constexpr const char* tuning_directory = "tuning";
constexpr const char* test_directory = "test";

// Settings without an effect on a validation score are fixed, so that changing them repeats no tuning run.
Suite make_tuning_suite(const Suite& suite) {
  Suite tuning_suite{suite.cells, suite.tuning_seeds};
  for (Cell& cell : tuning_suite.cells) {
    for (RunConfig* config : {&cell.config, &cell.identity.config}) {
      config->test = fallback_budget.test;
      config->eval_every = 0;
    }
  }
  return tuning_suite;
}

std::vector<Candidate> list_candidates(const Suite& suite, const fs::path& suite_file) {
  try {
    std::vector<Candidate> candidates = group_candidates(suite);
    if (candidates.size() > 1 || !suite.cells.front().grid_point.empty()) return candidates;
    throw BadInput("there is only one candidate, {}; add a [grid] of option values, or more encoders or policies",
                   candidates.front().name);
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", suite_file.string(), error.what());
  }
}

std::string format_seeds(const std::vector<std::uint64_t>& seeds) {
  std::string text = seeds.size() == 1 ? "seed" : "seeds";
  for (const std::uint64_t& seed : seeds) {
    text +=
        format_text("{} {}", &seed == seeds.data() ? "" : ",", may_be_secret(seed) ? "(secret)" : std::to_string(seed));
  }
  return text;
}

// An earlier winner's test results are archived with it, so that a report of the directory has one winner.
void save_best_config(const SuiteRunner& runner, const std::string& text) {
  const auto has_text = [&](const fs::path& file) { return exists(file) && read_file(file, megabyte) == text; };
  // Users move and edit best.toml, so a hidden copy identifies the config that was tested.
  const fs::path tested_config = runner.output_directory() / ".tested.toml";
  if (!has_text(tested_config) && exists(runner.output_directory() / test_directory)) {
    runner.archive_directory(test_directory);
    log_message("The best config has changed; the previous one's test runs are kept in .superseded");
  }
  write_atomically(tested_config, text);

  const fs::path file = runner.output_directory() / best_config_name;
  if (has_text(file)) return;
  if (exists(file)) log_message("The previous {} is kept as {}", best_config_name, backup_file(file));
  write_atomically(file, text);
}

void print_test_scores(const Suite& suite, const fs::path& directory) {
  for (const Cell& cell : suite.cells) {
    const CellScores scores = read_scores({&cell, 1}, suite.seeds, directory, Split::test);
    print_line("{}: test reward {:.2f}, success {:.1f}%", escape_control_characters(cell.task),
               reports::estimate_mean(scores.reward).value, 100 * reports::estimate_mean(scores.success).value);
  }
}

}  // namespace

bool run_tuning(const BenchOptions& options, Metric metric) {
  const Suite suite = read_suite(options.suite_file, SuiteCommand::tune);
  std::vector<Candidate> candidates = list_candidates(suite, options.suite_file);
  const Suite tuning_suite = make_tuning_suite(suite);
  const SuiteTarget tuning_target{format_text("{}/", tuning_directory), Split::validation};
  if (options.dry_run) {
    print_run_states(tuning_suite, options, tuning_target);
    return true;
  }

  const SuiteRunner runner(options, suite);
  const fs::path& output_directory = runner.output_directory();
  print_line("Comparing {} candidates on the validation dialogues of {}.", candidates.size(),
             format_seeds(suite.tuning_seeds));
  if (!runner.run_suite(tuning_suite, tuning_target)) {
    log_message(
        "Nothing was chosen or tested. Repeat the command to retry the failed runs, or remove them from the suite.");
    return false;
  }
  for (Candidate& candidate : candidates) {
    candidate.scores =
        read_scores(candidate.cells, suite.tuning_seeds, output_directory / tuning_directory, Split::validation);
  }
  rank_candidates(candidates, metric);
  const Candidate& best = candidates.front();
  write_atomically(output_directory / ranking_name, format_ranking_csv(candidates, metric));
  save_best_config(runner, format_config_file(best.cells.front(), suite.seeds.front()));
  print_line("\n{}\nBest: {}. Its config is {}.\n\nTraining it again and testing it on {}.",
             format_ranking(candidates, metric), escape_control_characters(best.name),
             (options.output_directory / best_config_name).string(), format_seeds(suite.seeds));

  const Suite test_suite{best.cells, suite.seeds};
  if (!runner.run_suite(test_suite, {format_text("{}/", test_directory)})) return false;
  print_test_scores(test_suite, output_directory / test_directory);
  return true;
}

}  // namespace dialgym::host::tuning
