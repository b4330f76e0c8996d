#include "commands.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/console/run_progress.hpp"
#include "platform/console/summary.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/training/run_request.hpp"

namespace dialgym::host::cli {
namespace {

struct RunArguments {
  RunRequest request;
  RunControl control;
  bool json = false, no_test = false;
};

void execute_run(const RunArguments& arguments) {
  Registry registry = open_registry();
  const Split split = arguments.no_test ? Split::validation : Split::test;
  const RunResult result = [&] {
    RunProgress progress;
    RunControl control = arguments.control;
    control.listener = &progress;
    return run_experiment(registry, make_run_config(registry, arguments.request, control), control, split);
  }();
  print_text("{}", arguments.json ? dump_result(result, split) + '\n' : format_summary(result, split));
}

}  // namespace

void add_run(CLI::App& app) {
  auto [command, arguments] = add_command(app, "run", "Train, then evaluate on fresh dialogues", execute_run);
  const auto add_key = [&](const std::string& key, const char* type, const std::string& help) {
    const auto store = [key, &settings = arguments.request.settings](const std::string& value) {
      settings.emplace_back(key, value);
    };
    command.add_option_function<std::string>("--" + key, store, help)->type_name(type);
  };
  command.add_option("config", arguments.request.config_file, "A TOML file of the same keys; flags take precedence")
      ->type_name("FILE");
  add_key("task", "ID", "DOMAIN/SETTING; see `dialgym list`");
  add_key("encoder", "ID", "An encoder, its .so or .py file, or a saved run whose encoder to reuse [the policy's own]");
  add_key("policy", "ID", "A policy, or its .so or .py file");
  add_key("seed", "N", "Decides every dialogue and all learning [1]");
  add_key("train", "N", "Training dialogues [the task's; usually 4000]");
  add_key("train-on", "ID,ID...", "Train on these tasks in turn, and not on --task");
  add_key("train-block", "N", "Dialogues that each of them has in its turn [100]");
  add_key("test", "N", "Test dialogues [the task's; usually 500]");
  add_key("eval-every", "N", "Record a learning curve on validation dialogues, every N training dialogues");
  add_key("validation", "N", "Dialogues for each point of that curve, and for --no-test [500]");
  add_set_option(command, arguments.request.assignments,
                 "An option task.*, encoder.* or policy.*; see `dialgym describe`");
  RunControl& control = arguments.control;
  CLI::Option* out =
      command.add_option("--out", control.out, "Save the result and the trained system")->type_name("DIR");
  command.add_flag("--resume", control.resume, "Continue the run in --out")->needs(out);
  add_seconds_option(command, "--checkpoint-every", control.checkpoint_seconds, 0,
                     "Time between checkpoints in --out [5]");
  CLI::Option* transcript =
      command.add_option("--transcript", control.transcript, "Record the test dialogues as JSON Lines")
          ->type_name("FILE");
  command.add_flag("--no-test", arguments.no_test, "Evaluate on validation dialogues instead of test dialogues")
      ->excludes(transcript);
  add_threads_option(command, control.threads);
  command.add_flag("--json", arguments.json, "Print the whole result");
}

}  // namespace dialgym::host::cli
