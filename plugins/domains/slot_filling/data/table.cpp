#include "table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace dialgym::data {

void Table::add_row(Row row) {
  if (rows.size() == max_rows) throw_row_error(row.number, format_text("exceeds the limit of {} rows", max_rows));
  rows.push_back(std::move(row));
}

void Table::add_note(std::string_view text, const std::vector<std::size_t>& row_numbers) {
  if (row_numbers.empty()) return;
  const std::size_t shown_count = std::min(row_numbers.size(), 5UZ);
  std::string note = format_text("{}: {}{} {}", text, row_unit, row_numbers.size() > 1 ? "s" : "", row_numbers.front());
  for (std::size_t index = 1; index < shown_count; ++index) note += format_text(", {}", row_numbers[index]);
  if (row_numbers.size() > shown_count) note += format_text(" and {} more", row_numbers.size() - shown_count);
  notes.push_back(std::move(note));
}

std::string Table::format_location(std::size_t row_number) const {
  return format_text("{}, {} {}", source, row_unit, row_number);
}

void Table::throw_row_error(std::size_t row_number, std::string_view cause) const {
  throw BadInput("{}: {}", format_location(row_number), cause);
}

std::string format_number(double number) {
  const bool is_integer = std::abs(number) < 1e15 && number == std::trunc(number);
  return is_integer ? std::to_string(static_cast<long long>(number)) : format_text("{}", number);
}

}  // namespace dialgym::data
