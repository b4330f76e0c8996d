// A suite's [grid]: lists of values, whose Cartesian product gives the runs of a cell.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "platform/runtime/support/json.hpp"

namespace dialgym::host {

// "policy.ridge" -> {"0.5", "2"}. Each key is `train` or an option.
using Grid = std::map<std::string, std::vector<std::string>>;
// One value for each key.
using GridPoint = std::vector<std::pair<std::string, std::string>>;

// Throws BadInput. Whether an option exists depends on the cell, and is not checked.
Grid parse_grid(const Json& table);

// Throws BadInput if there are more than the limit.
std::size_t count_grid_points(const Grid& grid);
// The last key varies fastest. An empty grid has one empty point.
std::vector<GridPoint> expand_grid(const Grid& grid);

// "policy.nu=0.1, policy.ridge=2"
std::string format_grid_point(const GridPoint& point);
// "/policy.nu=0.1/policy.ridge=2"
std::string make_grid_path(const GridPoint& point);

}  // namespace dialgym::host
