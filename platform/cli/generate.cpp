
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/generation/generation.hpp"

namespace dialgym::host::cli {
namespace {

struct GenerateArguments {
  std::filesystem::path directory;
  std::string seed;
  GenerationRequest request;
  bool json = false;
};

void execute_generate(const GenerateArguments& arguments) {
  Registry registry = open_registry();
  const auto system = DialogueSystem::load(registry, SavedRun(arguments.directory));
  RunConfig config = system->config();
  if (!arguments.seed.empty()) config.set("seed", arguments.seed);
  GenerationRequest request = arguments.request;
  request.seed = config.seed;
  const Json report = evaluate_generator(*system, request);
  print_text("{}", arguments.json ? dump_json(report, true) + '\n' : format_generation_summary(report));
}

}  // namespace

void add_generate(CLI::App& app) {
  constexpr int max_count = 100'000;
  auto [command, arguments] =
      add_command(app, "generate", "Sample dialogues from a saved run's generator", execute_generate);
  command.add_option("dir", arguments.directory, "The run's --out")->type_name("DIR")->required();
  command.add_option("--count", arguments.request.count, "Samples to measure [1000]")->check(CLI::Range(2, max_count));
  command.add_option("--show", arguments.request.shown, "How many of them to print [5]")
      ->check(CLI::Range(0, max_count));
  command.add_option("--seed", arguments.seed, "Of the samples [the run's]")->type_name("N");
  command.add_flag("--curve", arguments.request.curve, "Measure each stage of training that the generator kept");
  command
      .add_option("--temperatures", arguments.request.temperatures,
                  "Also measure the pre-trained generator at each of these, from 0.25 to 10")
      ->type_name("T,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--json", arguments.json, "Print JSON");
}

}  // namespace dialgym::host::cli
