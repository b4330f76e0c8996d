#include "platform/reports/inspect.hpp"

#include "commands.hpp"
#include "platform/console/console.hpp"

namespace dialgym::host::cli {
namespace {

struct InspectArguments {
  std::filesystem::path directory;
};

void execute_inspect(const InspectArguments& arguments) {
  const std::filesystem::path file = arguments.directory / "inspect.html";
  inspect(arguments.directory, file);
  print_line("{}", escape_control_characters(file.string()));
}

}  // namespace

void add_inspect(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "inspect", "Draw a run's curves and latent space into DIR/inspect.html", execute_inspect);
  command.add_option("dir", arguments.directory, "The run's --out")->type_name("DIR")->required();
}

}  // namespace dialgym::host::cli
