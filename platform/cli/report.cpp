#include "platform/reports/report.hpp"

#include "commands.hpp"

namespace dialgym::host::cli {
namespace {

struct ReportArguments {
  std::vector<std::filesystem::path> paths;
  std::filesystem::path output_directory;
  std::optional<std::string> baseline;
};

void execute_report(const ReportArguments& arguments) {
  reports::write_report(arguments.paths, arguments.output_directory, arguments.baseline);
}

}  // namespace

void add_report(CLI::App& app) {
  auto [command, arguments] = add_command(app, "report", "Make a leaderboard of results", execute_report);
  command.add_option("dir", arguments.paths, "Directories with results, at any depth")->type_name("DIR")->required();
  command.add_option("--out", arguments.output_directory, "For index.html and leaderboard.md, .csv and .tex")
      ->type_name("DIR")
      ->required();
  command.add_option("--baseline", arguments.baseline, "Add each entry's paired difference from this entry or policy")
      ->type_name("ENTRY");
}

}  // namespace dialgym::host::cli
