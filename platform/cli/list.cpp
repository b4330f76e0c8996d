#include <ranges>

#include "commands.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/loader/plugin_files.hpp"
#include "platform/runtime/loader/registry.hpp"
#include "platform/runtime/loader/task_id.hpp"
#include "platform/runtime/loader/torch_loader.hpp"

namespace dialgym::host::cli {
namespace {

struct ListArguments {
  std::string part;
};

// The consecutive tasks DOMAIN/SETTING of one domain.
struct DomainListing {
  std::string name;
  std::span<const TaskEntry> tasks;
  std::string summary{};  // The text before ": " in the summaries of all its tasks, if they share it.
  std::vector<std::pair<std::string, std::string>> settings{};  // Each name, and the rest of its summary.
};

const char* format_availability(const TaskEntry& task) { return task.available ? "" : "  (data missing)"; }

DomainListing make_domain_listing(std::span<const TaskEntry> tasks) {
  DomainListing domain{std::string(get_domain_name(tasks.front().id)), tasks};
  const std::string summary = tasks.front().summary.substr(0, tasks.front().summary.find(": "));
  const std::string prefix = summary + ": ";
  if (!std::ranges::all_of(tasks, [&](const TaskEntry& task) { return task.summary.starts_with(prefix); }))
    return domain;
  domain.summary = summary;
  for (const TaskEntry& task : tasks) {
    domain.settings.emplace_back(task.id.substr(task.id.find('/') + 1), task.summary.substr(prefix.size()));
  }
  return domain;
}

// Domains with the same settings share one description of them.
void print_domains(std::span<const DomainListing> domains) {
  if (domains.size() == 1) {
    for (const TaskEntry& task : domains.front().tasks) {
      print_line("  {:18} {}{}", task.id, task.summary, format_availability(task));
    }
    return;
  }
  for (const DomainListing& domain : domains) {
    std::string ids;
    for (const TaskEntry& task : domain.tasks) ids += ' ' + task.id;
    print_line("  {}: {}{}\n   {}", domain.name, domain.summary, format_availability(domain.tasks.front()), ids);
  }
  print_line("  Their settings:");
  for (const auto& [name, summary] : domains.front().settings) print_line("    {:7} {}", name, summary);
}

void print_tasks(Registry& registry) {
  const std::vector<TaskEntry> tasks = registry.tasks();
  const auto have_same_domain = [](const TaskEntry& first, const TaskEntry& second) {
    return get_domain_name(first.id) == get_domain_name(second.id);
  };
  std::vector<DomainListing> domains;
  for (const auto domain : tasks | std::views::chunk_by(have_same_domain))
    domains.push_back(make_domain_listing(domain));
  const auto have_same_settings = [](const DomainListing& first, const DomainListing& second) {
    return !first.settings.empty() && first.settings == second.settings;
  };
  for (const auto group : domains | std::views::chunk_by(have_same_settings)) {
    print_domains(group);
    print_line("");
  }
}

void execute_list(const ListArguments& arguments) {
  Registry registry = open_registry();
  // A Python plugin restarts the process, so it is loaded before anything is printed; see main.cpp.
  if (arguments.part.empty()) registry.list_plugins(DG_PLUGIN_ENCODER);
  const auto begin_section = [&](std::string_view part) {
    if (arguments.part.empty()) print_line("{}:", part);
    return arguments.part.empty() || arguments.part == part;
  };
  if (begin_section("tasks")) print_tasks(registry);
  for (const auto& [kind, part] : {std::pair(DG_PLUGIN_DOMAIN, "domains"), std::pair(DG_PLUGIN_ENCODER, "encoders"),
                                   std::pair(DG_PLUGIN_POLICY, "policies")}) {
    if (!begin_section(part)) continue;
    for (const PluginSummary& plugin : registry.list_plugins(kind)) {
      const bool is_builtin = is_builtin_library(plugin.library, registry.search_paths());
      print_line("  {:14} {}{}", plugin.id,
                 find_torch(plugin.library).failure.empty() ? plugin.summary : "(needs dialgym[torch])",
                 is_builtin ? "" : format_text(" ({})", plugin.library.string()));
    }
  }
}

}  // namespace

void add_list(CLI::App& app) {
  auto [command, arguments] = add_command(app, "list", "List tasks and plugins", execute_list);
  command.add_option("part", arguments.part, "Only these")
      ->check(CLI::IsMember({"tasks", "domains", "encoders", "policies"}));
}

}  // namespace dialgym::host::cli
