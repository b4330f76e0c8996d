#include "typed_nbest.hpp"

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>

#include <dialgym/numbers.hpp>

namespace dialgym::host {
namespace {

// Splits at the semicolons outside parentheses and double quotes.
std::vector<std::string> split_hypotheses(std::string_view line) {
  std::vector<std::string> parts(1);
  int depth = 0;
  bool is_quoted = false;
  bool is_escaped = false;
  for (const char character : line) {
    if (character == '"' && !is_escaped) is_quoted = !is_quoted;
    is_escaped = character == '\\' && !is_escaped;
    if (!is_quoted && character == '(') ++depth;
    if (!is_quoted && character == ')') --depth;
    if (character == ';' && depth <= 0 && !is_quoted) {
      parts.emplace_back();
    } else {
      parts.back() += character;
    }
  }
  return parts;
}

}  // namespace

std::vector<TypedHypothesis> parse_typed_nbest(std::string_view line) {
  std::vector<TypedHypothesis> nbest;
  std::vector<std::size_t> unscored_indexes;
  double remainder = 1;
  for (std::string& part : split_hypotheses(line)) {
    boost::trim(part);
    if (part.empty()) continue;
    const std::size_t score_start = part.find_last_of(" \t)") + 1;
    const auto score = score_start == 0 ? std::nullopt : parse_number<double>(part.substr(score_start));
    if (!score) unscored_indexes.push_back(nbest.size());
    nbest.push_back({score ? boost::trim_copy(part.substr(0, score_start)) : part, score.value_or(0)});
    remainder -= nbest.back().score;
  }
  for (const std::size_t index : unscored_indexes) {
    nbest[index].score = std::clamp(remainder, 0.0, 1.0) / static_cast<double>(unscored_indexes.size());
  }
  return nbest;
}

}  // namespace dialgym::host
