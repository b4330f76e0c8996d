// From the JSON of Frames to the lines of facts.tsv. It copies fields, and interprets no act.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dialgym::data {

struct FramesCounts {
  std::size_t dialogues = 0, users = 0, null_ratings = 0;
  double mean_rating = 0;
  std::size_t user_turns = 0, wizard_turns = 0, empty_turns = 0;
  std::size_t acts = 0, act_kinds = 0, key_kinds = 0;
  std::size_t searches = 0, invalid_fields = 0, results = 0, packages = 0, hotels = 0, cities = 0;
};

struct FramesFacts {
  std::string lines;
  FramesCounts counts;
};

// Throws BadInput with `source`, the JSON path and the cause.
FramesFacts extract_facts(std::string json, std::string_view source);

}  // namespace dialgym::data
