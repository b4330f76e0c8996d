#include "config_file.hpp"

#include <nlohmann/json.hpp>

#include "platform/runtime/results/result_json.hpp"

namespace dialgym::host::tuning {

// JSON's strings, numbers and booleans are also TOML's.
std::string format_config_file(const Cell& cell, std::uint64_t seed) {
  Json config = make_json(cell.identity)["config"];
  config["seed"] = seed;
  const Json options = config["options"];
  config.erase("options");
  std::string text = "# Chosen by `dialgym tune` on validation dialogues. `dialgym run FILE` trains and tests it.\n";
  for (const auto& [key, value] : config.items()) text += format_text("{} = {}\n", key, dump_json(value));
  if (!cell.config.options.empty()) text += "\n[set]\n";
  for (const auto& [key, value] : cell.config.options) {
    const std::size_t dot = key.find('.');
    text += format_text("{} = {}\n", key, dump_json(options.at(key.substr(0, dot)).at(key.substr(dot + 1))));
  }
  return text;
}

}  // namespace dialgym::host::tuning
