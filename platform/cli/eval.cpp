
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/console/run_progress.hpp"
#include "platform/console/summary.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/training/run.hpp"

namespace dialgym::host::cli {
namespace {

struct EvalArguments {
  std::filesystem::path directory;
  std::string task, seed, test;
  std::vector<std::string> assignments;
  RunControl control;
  bool json = false;
};

void execute_eval(const EvalArguments& arguments) {
  Registry registry = open_registry();
  const SavedRun saved(arguments.directory);
  const auto system = DialogueSystem::load(registry, saved, arguments.task, parse_task_options(arguments.assignments));
  RunResult result{system->make_identity()};
  RunIdentity& identity = result.identity;
  RunConfig& config = identity.config;
  if (!arguments.seed.empty()) config.set("seed", arguments.seed);
  if (!arguments.test.empty()) config.set("test", arguments.test);
  identity.leaks_hidden_state = identity.leaks_hidden_state || saved.identity().leaks_hidden_state;
  const std::string training_tasks = saved.identity().get_training_tasks();
  result.train.counts.dialogues = config.train;
  if (config.train > 0 && training_tasks != config.task) result.train.task_dialogues = {{training_tasks, config.train}};
  {
    RunProgress progress;
    RunControl control = arguments.control;
    control.listener = &progress;
    result.test = run_test(*system, config.seed, config.test, control);
  }
  if (!arguments.json) return print_text("{}", format_summary(result));

  // It has no `config`, because no run repeats it; so it is never taken for a result.
  Json report = make_json(identity);
  for (const char* key : {"format", "config", "learns", "shape"}) report.erase(key);
  report["train"] = {{"task", training_tasks}, {"seed", saved.identity().config.seed}, {"dialogues", config.train}};
  report["test"] = make_json(result.test);
  print_line("{}", dump_json(report, true));
}

}  // namespace

void add_eval(CLI::App& app) {
  auto [command, arguments] = add_command(app, "eval", "Evaluate a saved run", execute_eval);
  command.add_option("dir", arguments.directory, "The run's --out")->type_name("DIR")->required();
  command
      .add_option("--task", arguments.task,
                  "A task of its domain, or any for a portable policy, with that task's own options [the run's]")
      ->type_name("ID");
  command.add_option("--test", arguments.test, "Test dialogues [the run's]")->type_name("N");
  command.add_option("--seed", arguments.seed, "Meet this seed's test dialogues [the run's]")->type_name("N");
  add_set_option(command, arguments.assignments, "An option task.*");
  command.add_option("--transcript", arguments.control.transcript, "Record the dialogues")->type_name("FILE");
  add_threads_option(command, arguments.control.threads);
  command.add_flag("--json", arguments.json, "Print JSON");
}

}  // namespace dialgym::host::cli
