// From the arguments of `dialgym run` or dialgym.run to a config.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "run.hpp"

namespace dialgym::host {

// Later members take precedence.
struct RunRequest {
  std::filesystem::path config_file;                            // TOML; empty for none.
  std::vector<std::pair<std::string, std::string>> settings{};  // For RunConfig::set.
  std::vector<std::string> assignments{};                       // KEY=VALUE
};

// The full keys of the options that have an effect in a run of `config`, whose task and policy may be empty.
std::vector<std::string> list_option_keys(Registry& registry, const RunConfig& config);

// With `control.resume`, the request overrides the config that is saved in `control.out`.
RunConfig make_run_config(Registry& registry, const RunRequest& request, const RunControl& control);

}  // namespace dialgym::host
