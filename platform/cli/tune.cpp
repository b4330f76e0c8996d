#include "platform/tuning/tune.hpp"

#include "suite_options.hpp"

namespace dialgym::host::cli {
namespace {

struct TuneArguments {
  BenchOptions options;
  std::string metric = "reward";
};

void execute_tune(const TuneArguments& arguments) {
  validate_suite_options(arguments.options);
  const auto metric = arguments.metric == "reward" ? tuning::Metric::reward : tuning::Metric::success;
  if (!tuning::run_tuning(arguments.options, metric)) throw CLI::RuntimeError(1);
}

}  // namespace

void add_tune(CLI::App& app) {
  auto [command, arguments] = add_command(
      app, "tune", "Choose the best of a suite's [grid] on validation dialogues, then test it", execute_tune);
  add_suite_options(command, arguments.options);
  command.add_option("--metric", arguments.metric, "The validation score to maximise [reward]")
      ->check(CLI::IsMember({"reward", "success"}));
}

}  // namespace dialgym::host::cli
