#include <algorithm>
#include <filesystem>
#include <span>

#include "commands.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/data/data_libraries.hpp"
#include "platform/data/data_request.hpp"

namespace dialgym::host::cli {
namespace {

using DataSets = std::vector<const dg_data_set*>;

struct DataArguments {
  DataSets data_sets;  // Those that support the command.
  std::string id;
  std::filesystem::path directory;
  std::string mirror_url;
  std::vector<std::pair<const char*, const CLI::Option*>> import_options;  // By parameter name.
};

void write_data_set(DataFunction function, const DataArguments& arguments) {
  DataRequest request{
      .search_directories = get_data_directories(),
      .output_directory = arguments.directory.empty() ? get_default_data_directory() : arguments.directory,
      .mirror_url = arguments.mirror_url};
  for (const auto& [name, option] : arguments.import_options) {
    if (option->get_expected_max() > 0) {
      for (const std::string& value : option->results()) request.arguments.push_back({name, value.c_str()});
    } else if (option->as<bool>()) {  // A flag may be given as --flag=false.
      request.arguments.push_back({name, "true"});
    }
  }
  call_data_function(function, request);
  if (!std::ranges::contains(request.search_directories, request.output_directory)) {
    log_message("set DIALGYM_DATA={} to use them", absolute(request.output_directory).string());
  }
}

void download_data_set(const DataArguments& arguments) {
  for (const dg_data_set* data_set : arguments.data_sets) {
    if (data_set->id == arguments.id) write_data_set(data_set->download, arguments);
  }
}

void import_data_set(const DataArguments& arguments) {
  write_data_set(arguments.data_sets.front()->import_files, arguments);
}

void verify_data_sets(const DataArguments& arguments) {
  const DataRequest request{
      .search_directories = arguments.directory.empty() ? get_data_directories() : std::vector{arguments.directory},
      .is_named = !arguments.id.empty()};
  std::string errors;
  for (const dg_data_set* data_set : arguments.data_sets) {
    if (request.is_named && data_set->id != arguments.id) continue;
    try {
      call_data_function(data_set->verify, request);
    } catch (const BadInput& error) {
      errors += format_text("{}{}", errors.empty() ? "" : "\nerror: ", error.what());
    }
  }
  if (!errors.empty()) throw BadInput("{}", errors);
}

// The id of one of the `data_sets` that have `function`.
CLI::Option* add_id_option(CLI::App& command, DataArguments& arguments, const DataSets& data_sets,
                           DataFunction dg_data_set::* function, const std::string& help) {
  std::vector<std::string> ids;
  for (const dg_data_set* data_set : data_sets) {
    if (data_set->*function == nullptr) continue;
    arguments.data_sets.push_back(data_set);
    ids.emplace_back(data_set->id);
  }
  return command.add_option("name", arguments.id, help)->check(CLI::IsMember(ids));
}

void add_output_option(CLI::App& command, DataArguments& arguments) {
  command.add_option("--to", arguments.directory, "The data directory [dialgym in the XDG data directory]")
      ->type_name("DIR");
}

CLI::Option* add_parameter(CLI::App& command, const dg_data_parameter& parameter) {
  const std::string help = parameter.help;
  if (parameter.kind == DG_DATA_PARAMETER_FLAG) return command.add_flag(parameter.name, help);
  CLI::Option* const option = command.add_option(parameter.name, help)->type_name(parameter.value_name);
  if (parameter.kind == DG_DATA_PARAMETER_LIST) option->delimiter(',')->take_all();
  return option->required(parameter.kind == DG_DATA_PARAMETER_POSITIONAL);
}

void add_data_commands(CLI::App& data) {
  const DataSets data_sets = load_data_sets();

  auto [get_command, get_arguments] = add_command(data, "get", "Download a data set and check it", download_data_set);
  add_id_option(get_command, get_arguments, data_sets, &dg_data_set::download, "The data set")->required();
  add_output_option(get_command, get_arguments);
  get_command.add_option("--from", get_arguments.mirror_url, "A directory that has the files [its public copies]")
      ->type_name("URL");

  CLI::App& importers = *data.add_subcommand("import", "Import a data set from your own files")->require_subcommand(1);
  for (const dg_data_set* data_set : data_sets) {
    if (data_set->import_files == nullptr) continue;
    auto [command, arguments] = add_command(importers, data_set->id, data_set->import_help, import_data_set);
    arguments.data_sets = {data_set};
    for (const dg_data_parameter& parameter : std::span(data_set->parameters, data_set->parameter_count)) {
      arguments.import_options.emplace_back(parameter.name, add_parameter(command, parameter));
    }
    add_output_option(command, arguments);
  }

  auto [verify_command, verify_arguments] =
      add_command(data, "verify", "Check the files against their checksums", verify_data_sets);
  add_id_option(verify_command, verify_arguments, data_sets, &dg_data_set::verify, "The data set [all]");
  verify_command.add_option("--in", verify_arguments.directory, "The data directory [those that tasks read]")
      ->type_name("DIR");
}

}  // namespace

void add_data(CLI::App& app) {
  CLI::App& data = *app.add_subcommand("data", "Download, import and check data sets")->require_subcommand(1);
  // Deferred, so that no other command loads the data libraries.
  data.preparse_callback([&data](std::size_t /*argument_count*/) { add_data_commands(data); });
}

}  // namespace dialgym::host::cli
