// What a run is asked to do.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/error.hpp>

#include "platform/runtime/loader/budget.hpp"
#include "platform/runtime/loader/options.hpp"
#include "platform/runtime/support/json.hpp"

namespace dialgym::host {

inline bool is_plugin_key(std::string_view key) { return key == "task" || key == "encoder" || key == "policy"; }

// As suggest_name, but prefers the key that differs only in its scope: `policy.ridge` for `ridge`.
std::string suggest_key(const std::string& key, std::span<const std::string> known_keys, std::string_view fallback);

// A key that is neither a member of RunConfig nor in the scope of a plugin's options.
class UnknownKeyError : public BadInput {
 public:
  // The message suggests a member, or one of `option_keys`.
  explicit UnknownKeyError(const std::string& key, std::span<const std::string> option_keys = {});

  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

struct RunConfig {
  std::string task;
  std::string encoder;  // An id, a library, or a saved run's directory; empty for the policy's own.
  std::string policy;   // An id or a library.
  std::uint64_t seed = 1;
  std::size_t train = fallback_budget.train;
  std::size_t test = fallback_budget.test;
  bool train_is_set = false, test_is_set = false;  // If not, DialogueSystem takes the task's default.
  std::vector<std::string> train_on;               // Empty to train on `task`.
  std::size_t train_block = 100;                   // Dialogues of each of those tasks in one round.
  std::size_t eval_every = 0;                      // 0 for no learning curve on validation dialogues.
  std::size_t validation = 500;                    // Dialogues for each point of that curve.
  Overrides options;
  std::map<std::string, std::filesystem::path> option_directories;  // Of the config file that set each option.

  // The one setter for the command line and for files. `key` is a member's name, or an option such as
  // `policy.kernel`. Throws BadInput with a suggestion.
  void set(const std::string& key, const std::string& value);
  // "KEY=VALUE"
  void set(std::string_view assignment);
  // A config file's table, or a result's `config`. Nested tables give dotted keys; `set.` or `options.` may
  // stand before an option, and `policy.id` is `policy`. Relative paths start at `directory`.
  void set_all(const Json& table, const std::filesystem::path& directory = {});

  // Makes the paths that config files gave for the plugin's file options start at those files' directories.
  void resolve_file_options(const Plugin& plugin);

  // Separated by commas, as `set` takes it.
  std::string format_train_on() const;
};

}  // namespace dialgym::host
