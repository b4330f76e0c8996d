#include "commands.hpp"
#include "platform/console/installation.hpp"
#include "platform/replay/recording.hpp"

namespace dialgym::host::cli {
namespace {

struct ReplayArguments {
  std::filesystem::path file, saved_run;
  std::string task;
  std::vector<std::string> assignments;
};

void execute_replay(const ReplayArguments& arguments) {
  Registry registry = open_registry();
  ReplaySession session(registry, arguments.task, arguments.saved_run, parse_task_options(arguments.assignments));
  replay_recording(arguments.file, session);
}

}  // namespace

void add_replay(CLI::App& app) {
  auto [command, arguments] = add_command(app, "replay", "Feed recorded turns to the tracker", execute_replay);
  command.add_option("file", arguments.file, "JSON Lines, plain or gzipped; - for standard input")
      ->type_name("FILE")
      ->required();
  command.add_option("--task", arguments.task, "The task whose tracker hears them [the run's]")->type_name("ID");
  command.add_option("--run", arguments.saved_run, "A saved run, whose policy replies")->type_name("DIR");
  add_set_option(command, arguments.assignments, "An option task.*");
}

}  // namespace dialgym::host::cli
