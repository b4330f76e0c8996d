#include <utility>

#include "commands.hpp"
#include "platform/conformance/supervisor.hpp"

namespace dialgym::host::cli {
namespace {

struct CheckArguments {
  std::string name, task;
  std::vector<std::string> assignments;
  double timeout = 60;
  bool in_process = false;
  int worker = -1;
};

CheckRequest make_request(const CheckArguments& arguments) {
  RunConfig config;
  for (const std::string& assignment : arguments.assignments) {
    if (!assignment.substr(0, assignment.find('=')).contains('.')) {
      throw BadInput("--set takes task.*, encoder.* or policy.* here, not '{}'", assignment);
    }
    config.set(assignment);
  }
  return {arguments.name, arguments.task, config.options};
}

CheckStatus check_in_process(const CheckRequest& request) {
  PluginChecker checker(request);
  CheckStatus worst_status = CheckStatus::passed;
  for (std::size_t index = 0; index < checker.plugin_count(); ++index) {
    worst_status = std::max(worst_status, checker.check_plugin(index, CheckReporter(stdout)));
  }
  return worst_status;
}

void execute_check(const CheckArguments& arguments) {
  const CheckRequest request = make_request(arguments);
  if (arguments.worker >= 0) {
    throw CLI::RuntimeError(run_worker(request, static_cast<std::size_t>(arguments.worker)));
  }
  std::vector<std::string> worker_arguments{"check", arguments.name, "--task", arguments.task};
  for (const std::string& assignment : arguments.assignments) worker_arguments.push_back("--set=" + assignment);
  const CheckStatus status =
      arguments.in_process ? check_in_process(request) : supervise_workers(worker_arguments, arguments.timeout);
  if (status == CheckStatus::bad_input) throw CLI::RuntimeError(std::to_underlying(status));
  if (status == CheckStatus::failed) throw std::runtime_error(arguments.name + " failed a check");
  CheckReporter(stdout).write_text("All checks passed.\n");
}

}  // namespace

void add_check(CLI::App& app) {
  auto [command, arguments] = add_command(app, "check", "Test a plugin against its ABI, and time it", execute_check);
  command.add_option("plugin", arguments.name, "A plugin's id, its .so or .py file, or a task")->required();
  command
      .add_option(
          "--task", arguments.task,
          "The task to test on [the first built-in one with channel errors, or else the first that the plugin accepts]")
      ->type_name("ID");
  add_set_option(command, arguments.assignments, "An option task.*, encoder.* or policy.*; see `dialgym describe`");
  add_seconds_option(command, "--timeout", arguments.timeout, 0.01, "A check that takes longer counts as a hang [60]");
  command.add_flag("--in-process", arguments.in_process, "Start no other process, as a debugger needs");
  command.add_option("--worker", arguments.worker)->group("");
}

}  // namespace dialgym::host::cli
