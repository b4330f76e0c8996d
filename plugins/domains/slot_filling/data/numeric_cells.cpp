#include "numeric_cells.hpp"

#include <algorithm>
#include <cctype>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>

#include <dialgym/numbers.hpp>

#include "unicode.hpp"

namespace dialgym::data {
namespace {

using Numbers = std::vector<std::optional<double>>;

struct NumberText {
  std::string digits{};  // From the first digit to the last.
  std::string unit{};    // The text around them, without spaces and the sign.
  bool is_negative = false;
};

NumberText split_number_text(std::string_view cell) {
  constexpr std::string_view digit_characters = "0123456789";
  std::string text(cell);
  boost::replace_all(text, "\u00b2", " squared");  // Normalization would make digits of these.
  boost::replace_all(text, "\u00b3", " cubed");
  text = to_lower_case(normalize_compatibility(text));
  for (const char* minus : {"\u2212", "\u2013"}) boost::replace_all(text, minus, "-");
  boost::replace_all(text, "\u2019", "'");
  std::size_t begin = text.find_first_of(digit_characters);
  if (begin == std::string::npos) return {};
  // The mark of ".5" belongs to the number, and that of "Rs.5" to the unit.
  const bool follows_mark = begin > 0 && (text[begin - 1] == '.' || text[begin - 1] == ',');
  if (follows_mark && (begin == 1 || std::isalpha(static_cast<unsigned char>(text[begin - 2])) == 0)) --begin;
  const std::size_t end = text.find_last_of(digit_characters) + 1;
  NumberText number{text.substr(begin, end - begin), text.substr(0, begin)};
  // The hyphen of "A-10" is no sign.
  const std::size_t hyphen = number.unit.rfind('-');
  if (hyphen == 0 || (hyphen != std::string::npos && std::isalpha(static_cast<unsigned char>(text[hyphen - 1])) == 0)) {
    number.is_negative = std::erase(number.unit, '-') > 0;
  }
  std::erase(number.unit, '+');
  number.unit += text.substr(end);
  std::erase(number.unit, ' ');
  if (number.unit.size() > 2 && number.unit.ends_with('s')) number.unit.pop_back();  // "nights", but not "ms".
  return number;
}

// The other mark, a space or an apostrophe may group the digits, as in 1,200,000 or 12,00,000.
std::optional<double> parse_digits(const std::string& digits, char decimal_mark) {
  const std::size_t mark_index = digits.find(decimal_mark);
  std::vector<std::string> groups;
  boost::split(groups, digits.substr(0, mark_index), boost::is_any_of(decimal_mark == '.' ? ", '" : ". '"));
  std::string plain_digits;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const std::size_t min_size = index == 0 ? 1 : index + 1 == groups.size() ? 3 : 2;
    if (groups.size() > 1 && (groups[index].size() < min_size || groups[index].size() > 3 || digits.starts_with('0'))) {
      return std::nullopt;
    }
    plain_digits += groups[index];
  }
  if (mark_index != std::string::npos) plain_digits += '.' + digits.substr(mark_index + 1);
  return parse_number<double>(plain_digits);
}

// Stops before the first known cell that is no number.
Numbers parse_leading_cells(const Column& column, const std::vector<NumberText>& texts, char decimal_mark) {
  Numbers numbers;
  for (std::size_t index = 0; index < texts.size(); ++index) {
    const std::optional<double> number = parse_digits(texts[index].digits, decimal_mark);
    if (!number && !column.cells[index].empty()) break;
    numbers.push_back(number && texts[index].is_negative ? -*number : number);
  }
  return numbers;
}

// A currency or percent sign may be omitted in some cells; "5k" beside "500", or "<5" beside "5", is an error.
void require_one_unit(const Column& column, const Table& table, const std::vector<NumberText>& texts) {
  const auto is_symbol = [](const NumberText& text) { return consists_of(text.unit, u"$\u20ac\u00a3\u00a5\u20b9%"); };
  const bool may_omit_unit = std::ranges::all_of(texts, is_symbol);
  std::optional<std::size_t> first_index;
  for (std::size_t index = 0; index < texts.size(); ++index) {
    if (column.cells[index].empty() || (may_omit_unit && texts[index].unit.empty())) continue;
    if (!first_index) first_index = index;
    if (texts[index].unit == texts[*first_index].unit) continue;
    table.throw_row_error(
        table.rows[index].number,
        format_text("'{:.60}' in column '{}' has another unit than '{:.60}'; write every cell in one unit",
                    column.cells[index], column.header, column.cells[*first_index]));
  }
}

}  // namespace

Numbers parse_numeric_cells(const Column& column, const Table& table, std::string_view decimal_mark) {
  std::vector<NumberText> texts(column.cells.size());
  std::ranges::transform(column.cells, texts.begin(), split_number_text);
  const Numbers with_point = decimal_mark == "comma" ? Numbers{} : parse_leading_cells(column, texts, '.');
  const Numbers with_comma = decimal_mark == "point" ? Numbers{} : parse_leading_cells(column, texts, ',');
  const Numbers& numbers = with_point.size() >= with_comma.size() ? with_point : with_comma;
  if (const std::size_t index = numbers.size(); index < texts.size()) {
    table.throw_row_error(
        table.rows[index].number,
        format_text("'{:.60}' in column '{}' is no number in the format of the cells above it; correct "
                    "it, or read it as unknown with --unknown TEXT",
                    column.cells[index], column.header));
  }
  require_one_unit(column, table, texts);
  if (with_point.size() == with_comma.size() && with_point != with_comma) {
    const auto index = static_cast<std::size_t>(std::ranges::mismatch(with_point, with_comma).in1 - with_point.begin());
    table.throw_row_error(
        table.rows[index].number,
        format_text("'{:.60}' in column '{}' is {} with --decimal point, and {} with --decimal comma; give one",
                    column.cells[index], column.header, format_number(with_point[index].value_or(0)),
                    format_number(with_comma[index].value_or(0))));
  }
  return numbers;
}

}  // namespace dialgym::data
