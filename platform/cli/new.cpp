#include "commands.hpp"
#include "platform/conformance/scaffold.hpp"
#include "platform/console/console.hpp"

namespace dialgym::host::cli {
namespace {

struct NewArguments {
  std::string kind, name;
  std::string language = "cpp";
};

void execute_new(const NewArguments& arguments) {
  const bool is_python = arguments.language == "python";
  const std::string commands = create_project(arguments.kind, arguments.name, is_python);
  print_line("The {0} is in {1}/{0}.{2}. To {3}check and run it:\n\n{4}", arguments.kind, arguments.name,
             is_python ? "py" : "cpp", is_python ? "" : "build, ", commands);
}

}  // namespace

void add_new(CLI::App& app) {
  auto [command, arguments] = add_command(app, "new", "Create a plugin project in ./NAME", execute_new);
  command.add_option("kind", arguments.kind, "The kind of plugin")
      ->required()
      ->check(CLI::IsMember({"encoder", "policy", "domain"}));
  command.add_option("name", arguments.name, "Its id: letters, digits, '-' and '_'")->required();
  command.add_option("--language", arguments.language, "Python is for an encoder or a policy [cpp]")
      ->transform(CLI::IsMember({"cpp", "python"}, CLI::ignore_case));
}

}  // namespace dialgym::host::cli
