// An n-best list on one line: inform(food=thai) 0.7; inform(food=greek) 0.2
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dialgym::host {

struct TypedHypothesis {
  std::string act;
  double score;
};

// The acts without a score share equally what the other scores lack of 1.
std::vector<TypedHypothesis> parse_typed_nbest(std::string_view line);

}  // namespace dialgym::host
