#pragma once

#include <map>
#include <span>
#include <string>

namespace dialgym::host {

// The metrics that a plugin reported for one training step, by name.
using MetricValues = std::map<std::string, double>;

// The last value of each name.
inline MetricValues merge_metrics(std::span<const MetricValues> points) {
  MetricValues latest;
  for (const MetricValues& point : points) {
    for (const auto& [name, value] : point) latest[name] = value;
  }
  return latest;
}

}  // namespace dialgym::host
