#include "feature_summary.hpp"

#include <array>
#include <cmath>

#include <dialgym/beliefs.hpp>

namespace dialgym::cas_gan {
namespace {

void append_top_beliefs(const Group& group, std::span<const float> features, std::vector<float>& output) {
  for (const std::int32_t entry : {group.none_entry, group.dontcare_entry}) {
    if (entry != DG_NONE) output.push_back(features[static_cast<std::size_t>(entry)]);
  }
  std::array<float, 3> highest{};
  top_beliefs(group, features, highest);
  output.append_range(highest);
}

}  // namespace

FeatureSummary::FeatureSummary(const Layout& features, std::int32_t max_turns)
    : groups_(features.groups), max_turns_(static_cast<float>(max_turns)) {
  if (groups_.empty()) groups_.push_back({.count = static_cast<std::int32_t>(features.width)});
  std::vector<float> example;
  append(std::vector<float>(features.width), 0, example);
  width_ = example.size();
}

void FeatureSummary::append(std::span<const float> features, std::size_t turn, std::vector<float>& output) const {
  for (const Group& group : groups_) {
    if (group.kind == DG_GROUP_VALUES) {
      append_top_beliefs(group, features, output);
    } else if (group.kind == DG_GROUP_REALS) {
      for (const float value : group.of(features)) output.push_back(std::asinh(value));
    } else {
      output.append_range(group.of(features));
    }
  }
  output.push_back(static_cast<float>(turn) / max_turns_);
}

}  // namespace dialgym::cas_gan
