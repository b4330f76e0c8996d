#include "toml.hpp"

#include <algorithm>
#include <sstream>

#include <toml++/toml.h>
#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "files.hpp"

namespace dialgym::host {

Json read_toml(const std::filesystem::path& path) {
  const std::string text = read_file(path, megabyte);
  // toml++ limits the nesting of values but not of dotted keys, on which it would overflow the stack.
  constexpr int dot_limit = 2000;
  if (std::ranges::count(text, '.') > dot_limit) {
    throw BadInput("{} has more than the limit of {} dots", path.string(), dot_limit);
  }
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return parse_json(json.view(), path.string());
  } catch (const toml::parse_error& error) {
    throw BadInput("{}, line {}: {}", path.string(), error.source().begin.line, error.description());
  }
}

}  // namespace dialgym::host
