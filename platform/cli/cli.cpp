#include "cli.hpp"

#include <csignal>
#include <cstdio>
#include <ranges>
#include <span>

#include "commands.hpp"
#include "crash_handler.hpp"
#include "platform/console/console.hpp"
#include "platform/runtime/results/result.hpp"
#include "platform/runtime/support/home_directory.hpp"
#include "platform/runtime/support/text.hpp"

namespace dialgym::host::cli {
namespace {

// CLI11 says only that it did not expect a word; this names the nearest command or flag.
std::string explain_parse_error(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) command = command->get_subcommands().front();
  const std::vector<std::string> extra = app.remaining(true);
  if (extra.empty()) return format_text("{}; see --help", error.what());
  const std::string word = extra.front().substr(0, extra.front().find('='));
  std::vector<std::string> known;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : command->get_options()) {
      if (!option->get_lnames().empty()) known.push_back("--" + option->get_lnames().front());
    }
    return format_text("unknown flag '{}'; {}", word, suggest_name(word, known, "see --help"));
  }
  for (const CLI::App* other : command->get_subcommands({})) known.push_back(other->get_name());
  if (known.empty()) return format_text("unexpected argument '{}'; see --help", extra.front());
  return format_text("unknown command '{}'; {}", word, suggest_name(word, known, "see --help"));
}

int report_error(int status, std::string_view message) {
  log_message("error: {}", message);
  return status;
}

// Expands `~/` at the start of the argument, or of the value in `--flag=VALUE`.
std::string expand_argument(std::string_view argument) {
  const std::size_t equals = argument.find('=');
  const std::size_t value_start = argument.starts_with("--") && equals != std::string_view::npos ? equals + 1 : 0;
  return std::string(argument.substr(0, value_start)) + expand_home_directory(argument.substr(value_start));
}

// Returns the exit status.
int execute(CLI::App& app, int argc, const char* const* argv) {
  try {
    // CLI11 takes the arguments in reverse order.
    app.parse(std::span(argv, static_cast<std::size_t>(argc)) | std::views::drop(1) | std::views::reverse |
              std::views::transform(expand_argument) | std::ranges::to<std::vector>());
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::RuntimeError& exit) {
    return exit.get_exit_code();
  } catch (const CLI::ParseError& error) {
    if (argc == 1) std::fputs(app.help().c_str(), stderr);
    return argc == 1 ? 2 : report_error(2, explain_parse_error(app, error));
  } catch (const BadInput& error) {
    return report_error(2, error.what());
  } catch (const std::exception& error) {
    // If write_stdout threw, run_cli reports it. A plugin's message may have several lines.
    if (std::ferror(stdout) == 0) write_stderr(format_text("error: {}\n", error.what()));
    return 1;
  }
}

}  // namespace

int run_cli(int argc, const char* const* argv) {
  CLI::App app("Reinforcement learning of dialogue policies.", "dialgym");
  app.set_version_flag("--version", format_text("dialgym {}", get_dialgym_version()));
  app.require_subcommand(1);
  add_run(app);
  add_eval(app);
  add_generate(app);
  add_inspect(app);
  add_bench(app);
  add_tune(app);
  add_report(app);
  add_verify(app);
  add_replay(app);
  add_play(app);
  add_serve(app);
  add_keys(app);
  add_list(app);
  add_describe(app);
  add_doctor(app);
  add_new(app);
  add_check(app);
  add_data(app);
  install_crash_handler();
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails as on a full disk.

  const int status = execute(app, argc, argv);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  return report_error(std::max(status, 1), "cannot write to standard output");
}

}  // namespace dialgym::host::cli
