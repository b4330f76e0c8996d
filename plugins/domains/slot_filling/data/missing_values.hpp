// Which cell texts are markers of a missing value.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace dialgym::data {

// The user's corrections, compared without regard to letter case.
struct MarkerOverrides {
  std::vector<std::string> unknown_texts, kept_texts;
};

struct MarkerClassification {
  std::set<std::string_view> markers;
  std::set<std::string_view> ambiguous_values;  // Kept, though they resemble markers.
};

// Classifies the distinct non-empty `texts` of one column. In a column of names, words such as "Missing" are values.
MarkerClassification find_markers(const std::set<std::string_view>& texts, bool is_name_column,
                                  const MarkerOverrides& overrides);

}  // namespace dialgym::data
