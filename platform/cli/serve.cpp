#include <cstdio>

#include "commands.hpp"
#include "platform/console/console.hpp"
#include "platform/server/server.hpp"

namespace dialgym::host::cli {
namespace {

struct ServeArguments {
  server::ServerSettings settings;
  std::string seed, dialogue_count;
};

void run_serve(const ServeArguments& arguments) {
  server::ServerSettings settings = arguments.settings;
  if (!arguments.dialogue_count.empty()) settings.scoring.set_dialogue_count(arguments.dialogue_count);
  if (!arguments.seed.empty()) settings.scoring.set_seed(arguments.seed);
  server::serve(settings, [](const std::string& endpoint) {
    print_line("{}", endpoint);
    std::fflush(stdout);
  });
}

}  // namespace

void add_serve(CLI::App& app) {
  auto [command, arguments] = add_command(app, "serve", "Serve tasks to remote agents, over ZeroMQ", run_serve);
  server::ServerSettings& settings = arguments.settings;
  command.add_option("--bind", settings.endpoint, "tcp://HOST:PORT or ipc://PATH; * picks one [tcp://127.0.0.1:5555]")
      ->type_name("ENDPOINT");
  command
      .add_option_function<std::string>(
          "--encoder", [&settings](const std::string& name) { settings.scoring.encoder = name; },
          "Serve the features of this encoder or saved run; '' for none [the last of --out]")
      ->type_name("NAME");
  CLI::Option* key =
      command.add_option("--key", settings.secret_key, "The server's secret key; needed beyond loopback")
          ->type_name("FILE");
  command.add_option("--allow", settings.allowed_keys, "The public keys of the allowed clients")->type_name("FILE");
  CLI::Option* out = command.add_option("--out", settings.scoring.output_directory,
                                        "Allow scored sessions, and keep their results here");
  out->type_name("DIR");
  command.add_option("--seed", arguments.seed, "Selects the test dialogues [the last of --out, or a secret one]")
      ->type_name("N")
      ->needs(out);
  command
      .add_option("--test", arguments.dialogue_count,
                  "Dialogues of a scored session; 0 for the task's [the last of --out, or 0]")
      ->type_name("N")
      ->needs(out);
  command
      .add_option_function<std::size_t>(
          "--max-attempts", [&settings](std::size_t count) { settings.scoring.max_attempts = count; },
          "Scored sessions for each key and task; 0 for no limit [the last of --out, or 3]")
      ->check(CLI::Range(0, 10'000))
      ->needs(out, key);
  command.add_option("--max-sessions", settings.max_sessions, "Concurrent sessions [1024]")
      ->check(CLI::Range(1, 65'536));
  command.add_option("--max-envs", settings.max_envs, "Environments in all sessions [32768]")
      ->check(CLI::Range(1, 1 << 24));
  add_seconds_option(command, "--idle", settings.idle_seconds, 0,
                     "Seconds until an idle session closes; 0 for never [3600]");
  command.add_option("--threads", settings.threads, "Threads for large batches [every core]")
      ->check(CLI::Range(1, 1024));
  command.add_option("--parent", settings.parent_pid, "Stop when this process, the server's parent, exits")
      ->type_name("PID");
}

}  // namespace dialgym::host::cli
