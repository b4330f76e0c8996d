#include <random>

#include "commands.hpp"
#include "platform/console/installation.hpp"
#include "platform/replay/terminal.hpp"

namespace dialgym::host::cli {
namespace {

struct PlayArguments {
  std::filesystem::path saved_run;
  std::string task;
  std::optional<std::uint64_t> seed;
  std::vector<std::string> assignments;
};

void execute_play(const PlayArguments& arguments) {
  Registry registry = open_registry();
  ReplaySession session(registry, arguments.task, arguments.saved_run, parse_task_options(arguments.assignments));
  session.system() ? play_as_user(session.system())
                   : play_as_system(session.environment(), arguments.seed.value_or(std::random_device{}()));
}

}  // namespace

void add_play(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "play", "Take the system's side, or with --run the user's", execute_play);
  command.add_option("--task", arguments.task, "DOMAIN/SETTING [the run's]")->type_name("ID");
  command.add_option("--run", arguments.saved_run, "A saved run to talk to")->type_name("DIR");
  command.add_option("--seed", arguments.seed, "Decides the simulated user [a new one each time]")->type_name("N");
  add_set_option(command, arguments.assignments, "An option task.*");
}

}  // namespace dialgym::host::cli
