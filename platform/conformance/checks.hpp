// Tests plugins against their ABIs, in this process.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check_reporter.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/loader/task.hpp"

namespace dialgym::host {

// The first built-in task, by id, that needs no data files and has a nonzero error rate.
std::optional<std::string> find_default_task(const std::filesystem::path& builtin_plugins);

struct CheckRequest {
  std::string name;  // A plugin's id, a library, or a task.
  std::string task;  // Empty for the default task, or else the first that the plugin accepts.
  Overrides options;
};

// Each value is the command's exit status.
enum class CheckStatus { passed, failed, bad_input };

class PluginChecker {
 public:
  // Loads the plugins. Throws BadInput if there is none.
  explicit PluginChecker(CheckRequest request);

  std::size_t plugin_count() const { return plugins_.size(); }
  // Throws BadInput if the plugin rejects the task or the options.
  CheckStatus check_plugin(std::size_t index, const CheckReporter& reporter);

 private:
  // Calls `create` with one task id after another, until it throws no BadInput.
  void check_creation(const Plugin& plugin, const CheckReporter& reporter,
                      const std::function<void(const std::string&)>& create);
  void check_portability(const Plugin& plugin, const Task& task, const CheckReporter& reporter);
  std::vector<std::string> list_fallback_tasks(const Plugin& plugin);

  CheckRequest request_;
  Registry registry_ = open_registry();
  std::vector<Plugin> plugins_;
};

}  // namespace dialgym::host
