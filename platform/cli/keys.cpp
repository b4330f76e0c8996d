#include "platform/server/keys.hpp"

#include "commands.hpp"
#include "platform/console/console.hpp"

namespace dialgym::host::cli {
namespace {

struct KeysArguments {
  std::string name;
};

void generate_keys(const KeysArguments& arguments) {
  server::write_key_pair(arguments.name);
  print_line("{0}.public\n{0}.secret", arguments.name);
}

}  // namespace

void add_keys(CLI::App& app) {
  auto [command, arguments] = add_command(app, "keys", "Generate a key pair for a server or a client", generate_keys);
  command.add_option("name", arguments.name, "Writes NAME.public and NAME.secret")->type_name("NAME")->required();
}

}  // namespace dialgym::host::cli
