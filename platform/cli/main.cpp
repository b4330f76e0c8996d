// The executable holds no Python interpreter. When a command first needs a Python plugin, the process starts again as
// `python -m dialgym ARGUMENTS`, so a command loads its plugins before it has any other effect.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include <dialgym/error.hpp>

#include "cli.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/loader/plugin_files.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

// `python -m dialgym`, with a clear error where the package is missing. Its first argument is the plugin's name.
constexpr const char* bootstrap = R"(
import gc, importlib.util, os, runpy, sys
gc.disable()  # Until __main__.py has made its imports.
plugin = sys.argv.pop(1)
os.environ.setdefault("OMP_NUM_THREADS", "1")
if not importlib.util.find_spec("dialgym"):
    sys.stderr.write("error: %a is a Python plugin, and %s has no package dialgym; install it there, or set "
                     "DIALGYM_PYTHON to an interpreter that has it\n" % (plugin, sys.executable))
    sys.exit(2)
runpy.run_module("dialgym", run_name="__main__")
)";

std::span<char*> command_arguments;
int original_stdout = -1;  // A worker of `check` redirects stdout before it loads a plugin.

std::string find_interpreter() {
  if (const char* chosen = std::getenv("DIALGYM_PYTHON"); chosen != nullptr && *chosen != '\0') return chosen;
  // From a wheel, this is ENVIRONMENT/lib/python3.N/site-packages/dialgym/bin/dialgym.
  const fs::path packages = get_executable_path().parent_path().parent_path().parent_path();
  const fs::path versioned_name = packages.parent_path().filename();
  if (!versioned_name.native().starts_with("python3.")) return "python3";
  const fs::path interpreter = packages.parent_path().parent_path().parent_path() / "bin" / versioned_name;
  return exists(interpreter) ? interpreter : versioned_name;
}

// A config file is read before its plugins are known, and a pipe would be empty the second time.
void require_rereadable_arguments(const std::string& plugin_name) {
  std::string_view previous;
  for (const std::string_view argument : command_arguments) {
    if (previous.empty() && argument == "replay") return;  // It reads its file later.
    if (std::error_code ignored; previous != "--transcript" && fs::is_fifo(argument, ignored)) {
      throw BadInput(
          "{} is a pipe, and the Python plugin {} needs a file that can be read twice; save it to a file, or use "
          "`python -m dialgym`",
          argument, plugin_name);
    }
    previous = argument;
  }
}

std::vector<Plugin> restart_in_python(const ScriptName& script, const SearchPaths& /*search_paths*/) {
  const std::string interpreter = find_interpreter();
  const std::string name = script.to_string();
  require_rereadable_arguments(name);
  // -P keeps the current directory, which may be someone else's run, out of sys.path. With the -X option,
  // the package does not import Gymnasium.
  std::vector<const char*> arguments{interpreter.c_str(), "-P", "-Xdialgym_command", "-c", bootstrap, name.c_str()};
  arguments.append_range(command_arguments);
  arguments.push_back(nullptr);
  const int current_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(original_stdout, STDOUT_FILENO);
  execvp(interpreter.c_str(), const_cast<char* const*>(arguments.data()));
  const int error = errno;
  dup2(current_stdout, STDOUT_FILENO);
  close(current_stdout);
  throw BadInput(
      "{} is a Python plugin, and {} cannot be started: {}; set DIALGYM_PYTHON to an interpreter that has the package "
      "dialgym",
      name, interpreter, std::strerror(error));
}

}  // namespace
}  // namespace dialgym::host

int main(int argc, char** argv) {
  using namespace dialgym::host;
  command_arguments = std::span(argv, static_cast<std::size_t>(argc)).subspan(argc > 0 ? 1 : 0);
  original_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  set_script_loader(restart_in_python);
  return cli::run_cli(argc, argv);
}
