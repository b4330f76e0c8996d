// One loaded plugin, and calls into it.
#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <dialgym/abi/plugin.h>

#include "function_table.hpp"
#include "search_paths.hpp"

namespace dialgym::host {

// "domain", "encoder" or "policy".
std::string_view get_kind_name(dg_plugin_kind kind);

// Whether `text` can be the id of a plugin, an option or a preset: letters, digits, '-' and '_'.
bool is_identifier(const char* text);

// Of a plugin that is a Python class.
struct ScriptOrigin {
  std::string class_name;
  std::string sha256;  // Of the source as it was imported. The file may have changed since, or not exist.
};

// Copies share their state, which is immutable.
class Plugin {
 public:
  // Throws std::invalid_argument, with the correction, if `descriptor` is invalid.
  Plugin(const dg_plugin* descriptor, std::filesystem::path library, SearchPaths search_paths,
         std::optional<ScriptOrigin> script = {});

  const dg_plugin& descriptor() const { return state_->descriptor; }
  std::string id() const { return descriptor().id; }
  // "the policy gp-sarsa"
  const std::string& title() const { return state_->title; }
  const std::filesystem::path& library() const { return state_->library; }
  const SearchPaths& search_paths() const { return state_->search_paths; }
  const std::optional<ScriptOrigin>& script() const { return state_->script; }
  bool is_builtin() const;
  std::string default_encoder() const;
  bool needs(std::uint64_t requirement) const { return (descriptor().requirements & requirement) != 0; }

  template <class Functions>
  const Functions& functions() const {
    return *reinterpret_cast<const Functions*>(state_->functions.data());
  }

  const ExtensionSet& extensions() const { return state_->extensions; }
  // Null if the plugin lacks it. For a domain's, use Task::extension: a task may have its own.
  template <class Functions>
  const Functions* extension(std::string_view id) const {
    return extensions().find<Functions>(id);
  }

  // Calls function(args..., error), and throws its error under the plugin's name.
  void call(auto* function, auto... args) const {
    dg_error error;
    if (const dg_status status = invoke(error, function, args...); status != DG_OK) throw_call_error(status, error);
  }
  // The same, but returns the message of a DG_BAD_INPUT.
  std::optional<std::string> try_call(auto* function, auto... args) const {
    dg_error error;
    const dg_status status = invoke(error, function, args...);
    if (status == DG_OK) return std::nullopt;
    if (status != DG_BAD_INPUT) throw_call_error(status, error);
    return std::string(error.message, std::ranges::find(error.message, '\0'));
  }

  // The plugin violated the ABI's contract. `violation` follows its title in the message.
  [[noreturn]] void throw_contract_error(std::string_view violation) const;
  void require_finite(std::span<const float> values, std::string_view description) const;

  // The plugin that this thread is calling, or null. For a crash handler.
  static const Plugin* get_active() { return active_plugin; }

 private:
  struct State {
    dg_plugin descriptor;
    FunctionTable functions;
    ExtensionSet extensions;
    std::filesystem::path library;
    SearchPaths search_paths;
    std::string title;
    std::optional<ScriptOrigin> script;
  };

  dg_status invoke(dg_error& error, auto* function, auto... args) const {
    error.message[0] = '\0';
    active_plugin = this;
    const dg_status status = function(args..., &error);
    active_plugin = nullptr;
    return status;
  }
  [[noreturn]] void throw_call_error(dg_status status, dg_error& error) const;

  static inline thread_local const Plugin* active_plugin = nullptr;
  std::shared_ptr<const State> state_;
};

}  // namespace dialgym::host
