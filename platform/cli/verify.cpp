#include <ranges>

#include "commands.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/console/run_progress.hpp"
#include "platform/console/summary.hpp"
#include "platform/reports/run_collection.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/results/verification.hpp"
#include "platform/suites/suite.hpp"

namespace dialgym::host::cli {
namespace {

namespace fs = std::filesystem;

struct VerifyArguments {
  std::vector<fs::path> paths;
  bool retrain = false;
};

// Prints the verdict, and returns whether the result holds.
bool verify_file(Registry& registry, const fs::path& file, const std::string& name, bool retrain) {
  const Verification verification = [&] {
    RunProgress progress;
    return verify_result(registry, file, retrain, &progress);
  }();
  if (!verification.mismatches.empty()) {
    print_line("{}: DOES NOT HOLD", name);
    for (const std::string& mismatch : verification.mismatches) print_line("  {}", escape_control_characters(mismatch));
    return false;
  }
  const std::string options = format_options(verification.changed_options);
  print_line("{}: holds: success {:.1f}% and reward {:.2f} in {} dialogues{}{}{}", name,
             100 * verification.means.success, verification.means.reward, verification.dialogue_count,
             options.empty() ? "" : " with ", options, retrain ? ", and retraining gives the same" : "");
  return true;
}

// A Python plugin restarts the process, so each is loaded before a verdict is printed; see main.cpp.
void preload_plugins(Registry& registry, const fs::path& file) {
  try {
    const RunIdentity identity = read_identity(file);
    const std::string& encoder = identity.saved_encoder ? identity.saved_encoder->plugin : identity.config.encoder;
    if (!identity.policy) return;
    for (const auto& [kind, name] :
         {std::pair(DG_PLUGIN_ENCODER, encoder), std::pair(DG_PLUGIN_POLICY, identity.config.policy)}) {
      registry.require_trusted(name);
      registry.find(kind, name);
    }
  } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): verify_file reports it.
  }
}

void execute_verify(const VerifyArguments& arguments) {
  std::vector<fs::path> files = reports::find_files(arguments.paths);
  std::erase_if(files, [](const fs::path& file) { return file.filename() == manifest_name; });
  if (files.empty()) throw BadInput("there is no {} in {}", result_name, arguments.paths.front().string());
  Registry registry = open_registry();
  if (arguments.retrain) {
    for (const fs::path& file : files | std::views::drop(1)) preload_plugins(registry, file);
  }
  std::size_t mismatch_count = 0;
  std::size_t error_count = 0;
  for (const fs::path& file : files) {
    const std::string name = escape_control_characters(fs::proximate(file).string());
    try {
      mismatch_count += verify_file(registry, file, name, arguments.retrain) ? 0 : 1;
    } catch (const BadInput& error) {
      log_message("error: cannot verify {}: {}", name, escape_control_characters(error.what()));
      ++error_count;
    }
  }
  if (files.size() > 1) {
    print_line("{} results: {} hold, {} do not, {} could not be checked", files.size(),
               files.size() - mismatch_count - error_count, mismatch_count, error_count);
  }
  if (mismatch_count + error_count > 0) throw CLI::RuntimeError(mismatch_count > 0 ? 1 : 2);
}

}  // namespace

void add_verify(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, "verify", "Replay results' test actions, and check their scores", execute_verify);
  command.add_option("dir", arguments.paths, "A run's directory, or a directory of them")->type_name("DIR")->required();
  command.add_flag("--retrain", arguments.retrain, "Also repeat the whole run, and compare");
}

}  // namespace dialgym::host::cli
