#include "grid.hpp"

#include <cctype>
#include <set>

#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "platform/runtime/support/checksum.hpp"

namespace dialgym::host {
namespace {

constexpr double max_grid_points = 1000;

void validate_grid_key(const std::string& key) {
  const std::map<std::string, std::string_view> list_names{
      {"task", "tasks"}, {"encoder", "encoders"}, {"policy", "policies"}, {"seed", "seeds"}};
  const std::string name = key.ends_with(".id") ? key.substr(0, key.size() - 3) : key;
  for (const auto& [singular, plural] : list_names) {
    if (name != singular && name != plural) continue;
    throw BadInput("[grid] takes options and train, not {}; list those in `{}`, above the first table", key, plural);
  }
}

void add_grid_entries(const Json& value, const std::string& key, Grid& grid) {
  if (value.is_object()) {
    for (const auto& [name, member] : value.items())
      add_grid_entries(member, key.empty() ? name : format_text("{}.{}", key, name), grid);
    return;
  }
  validate_grid_key(key);
  const auto [entry, is_new] = grid.try_emplace(key);
  if (!is_new) throw BadInput("[grid] has {} twice", key);
  std::set<std::string> seen;
  for (const Json& item : value) {  // A scalar iterates as a list of one element.
    if (item.is_structured()) {
      throw BadInput("{} in [grid] must be a list of numbers, booleans or strings, but it has {:.60}", key,
                     dump_json(item));
    }
    const std::string& text = entry->second.emplace_back(item.is_string() ? item.get<std::string>() : dump_json(item));
    if (!seen.insert(text).second) throw BadInput("{} in [grid] lists {} twice", key, text);
  }
  if (seen.empty()) throw BadInput("{} in [grid] is an empty list", key);
}

// A checksum distinguishes values that had to be shortened, or had characters replaced.
std::string make_value_file_name(const std::string& value) {
  constexpr std::size_t max_length = 64;
  std::string name = value.substr(0, max_length);
  for (char& character : name) {
    if (std::isalnum(static_cast<unsigned char>(character)) == 0 && !std::string_view("+-.,_").contains(character)) {
      character = '_';
    }
  }
  return name == value ? name : format_text("{}~{:.8}", name, compute_sha256(value));
}

}  // namespace

Grid parse_grid(const Json& table) {
  if (!table.is_object()) throw BadInput("grid must be a table, [grid], with lines such as policy.ridge = [0.5, 2, 8]");
  Grid grid;
  add_grid_entries(table, "", grid);
  return grid;
}

std::size_t count_grid_points(const Grid& grid) {
  double count = 1;
  for (const auto& [key, values] : grid) count *= static_cast<double>(values.size());
  if (count <= max_grid_points) return static_cast<std::size_t>(count);
  std::string factors;
  for (const auto& [key, values] : grid)
    factors += format_text("{}{} of {}", factors.empty() ? "" : ", ", values.size(), key);
  throw BadInput("[grid] has {:.0f} combinations of values ({}), more than the limit of {:.0f}", count, factors,
                 max_grid_points);
}

std::vector<GridPoint> expand_grid(const Grid& grid) {
  std::vector<GridPoint> points(1);
  for (const auto& [key, values] : grid) {
    for (const GridPoint& prefix : std::exchange(points, {})) {
      for (const std::string& value : values) points.emplace_back(prefix).emplace_back(key, value);
    }
  }
  return points;
}

std::string format_grid_point(const GridPoint& point) {
  std::string text;
  for (const auto& [key, value] : point) text += format_text("{}{}={}", text.empty() ? "" : ", ", key, value);
  return text;
}

std::string make_grid_path(const GridPoint& point) {
  std::string path;
  for (const auto& [key, value] : point) path += format_text("/{}={}", key, make_value_file_name(value));
  return path;
}

}  // namespace dialgym::host
