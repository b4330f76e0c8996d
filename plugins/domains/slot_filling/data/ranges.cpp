#include "ranges.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <set>

#include <dialgym/numbers.hpp>

#include "numeric_cells.hpp"
#include "unicode.hpp"

namespace dialgym::data {
namespace {

constexpr std::size_t default_range_count = 3;

// The number in (lower, upper] that is a multiple of the largest of ..., 100, 50, 10, 5, 1, 0.5, ...
double find_round_number(double lower, double upper) {
  for (int exponent = 15; exponent >= -9; --exponent) {
    for (const int factor : {5, 1}) {
      const double multiple = factor * std::floor(upper / (factor * std::pow(10.0, exponent)));
      // Through text, so that 3 times 0.1 is 0.3.
      const double candidate = parse_number<double>(format_text("{:.0f}e{}", multiple, exponent)).value_or(upper);
      if (candidate > lower && candidate <= upper) return candidate;
    }
  }
  return upper;
}

// Round numbers within 5% of the rows from each quantile. No range is empty, so ties may leave fewer ranges.
std::vector<double> choose_bounds(std::vector<double> numbers, std::size_t range_count) {
  std::ranges::sort(numbers);
  const std::size_t margin = numbers.size() / 20;
  std::vector<double> bounds;
  auto range_begin = numbers.begin();
  for (std::size_t index = 1; index < range_count && !numbers.empty() && *range_begin < numbers.back(); ++index) {
    const std::size_t quantile = index * numbers.size() / range_count;
    const double upper = std::max(numbers[std::min(quantile + margin, numbers.size() - 1)],
                                  *std::ranges::upper_bound(numbers, *range_begin));
    const double lower = std::clamp(numbers[std::max(quantile, margin + 1) - margin - 1], *range_begin,
                                    *(std::ranges::lower_bound(numbers, upper) - 1));
    bounds.push_back(find_round_number(lower, upper));
    range_begin = std::ranges::lower_bound(numbers, bounds.back());
  }
  return bounds;
}

std::string format_range(const std::vector<double>& bounds, std::size_t index) {
  if (index == 0) return "under " + format_number(bounds.front());
  if (index == bounds.size()) return format_number(bounds.back()) + " or more";
  return format_text("{} to {}", format_number(bounds[index - 1]), format_number(bounds[index]));
}

}  // namespace

RangeSpec parse_range_spec(const std::string& text) {
  const std::size_t equals = text.find('=');
  RangeSpec spec{text.substr(0, equals)};
  if (equals == std::string::npos) return spec;
  bool alternates = true;
  std::set<std::string> distinct_labels;
  for (const auto part : std::string_view(text).substr(equals + 1) | std::views::split(':')) {
    const std::string word = normalize_cell(std::string_view(part));
    if (const std::optional<double> number = parse_number<double>(word); number && std::isfinite(*number)) {
      spec.bounds.push_back(*number);
      alternates = alternates && spec.bounds.size() == spec.labels.size();
    } else if (word.empty() || !distinct_labels.insert(to_lower_case(word)).second) {
      throw BadInput("--ranges {}: a label is empty or occurs twice", text);
    } else {
      spec.labels.push_back(word);
    }
  }
  if (const auto label = std::ranges::find_if(spec.labels, contains_digit);
      label != spec.labels.end() && (spec.bounds.empty() || !alternates)) {
    throw BadInput(
        "--ranges {}: write a bound as a plain number, not '{}'; a label with digits needs bounds around it, as in "
        "stay=1 night:2:longer",
        text, *label);
  }
  const bool is_valid = spec.bounds.empty()
                            ? spec.labels.size() >= 2
                            : spec.labels.empty() || (alternates && spec.labels.size() == spec.bounds.size() + 1);
  if (!is_valid) {
    throw BadInput(
        "--ranges {}: expected bounds as in price=50:100, labels as in price=cheap:moderate:expensive, or both "
        "as in price=cheap:50:moderate:100:expensive",
        text);
  }
  if (std::ranges::adjacent_find(spec.bounds, std::greater_equal()) != spec.bounds.end()) {
    throw BadInput("--ranges {}: the bounds must be in ascending order", text);
  }
  return spec;
}

std::vector<std::string> assign_range_labels(RangeSpec spec, const Column& column, Table& table,
                                             std::string_view decimal_mark) {
  const std::vector<std::optional<double>> numbers = parse_numeric_cells(column, table, decimal_mark);
  const bool has_labels = !spec.labels.empty();
  if (spec.bounds.empty()) {
    std::vector<double> known_numbers;
    for (const std::optional<double>& number : numbers) {
      if (number) known_numbers.push_back(*number);
    }
    spec.bounds = choose_bounds(std::move(known_numbers), has_labels ? spec.labels.size() : default_range_count);
    if (const std::size_t min_count = has_labels ? spec.labels.size() : 2; spec.bounds.size() + 1 < min_count) {
      throw BadInput(
          "{}: column '{}' has too few distinct numbers for {} ranges; give bounds, as in --ranges {}=50:100",
          table.source, column.header, min_count, column.slot);
    }
  }
  for (std::size_t index = 0; !has_labels && index <= spec.bounds.size(); ++index) {
    spec.labels.push_back(format_range(spec.bounds, index));
  }

  std::vector<std::string> cells(numbers.size());
  std::vector<std::size_t> row_counts(spec.labels.size());
  for (std::size_t row_index = 0; row_index < numbers.size(); ++row_index) {
    const std::optional<double> number = numbers[row_index];
    if (!number) continue;
    const auto index = static_cast<std::size_t>(std::ranges::upper_bound(spec.bounds, *number) - spec.bounds.begin());
    cells[row_index] = spec.labels[index];
    ++row_counts[index];
  }
  std::string note = format_text("the ranges of column '{}':", column.header);
  for (std::size_t index = 0; index < spec.labels.size(); ++index) {
    note += format_text("{} '{}' ({}{} row{})", index == 0 ? "" : ",", spec.labels[index],
                        has_labels ? format_range(spec.bounds, index) + ", " : "", row_counts[index],
                        row_counts[index] == 1 ? "" : "s");
  }
  table.notes.push_back(std::move(note));
  return cells;
}

void suggest_ranges(const Column& column, Table& table, std::string_view decimal_mark) {
  if (column.values.size() <= max_numeric_values || !std::ranges::all_of(column.values, contains_digit)) return;
  try {
    parse_numeric_cells(column, table, decimal_mark);
  } catch (const BadInput&) {
    return;
  }
  table.notes.push_back(
      format_text("column '{}' has {} distinct numbers; with --ranges {}, users search by ranges of them",
                  column.header, column.values.size(), column.slot));
}

}  // namespace dialgym::data
