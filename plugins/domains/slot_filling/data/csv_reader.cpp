// CSV as people and spreadsheets save it.
#include <algorithm>
#include <optional>
#include <utility>

#include <boost/parser/parser.hpp>

#include "table_readers.hpp"
#include "unicode.hpp"

namespace dialgym::data {
namespace {

namespace bp = boost::parser;

constexpr std::size_t max_lines = 2'000'000;  // A spreadsheet may save all its empty rows.
// A title or a comment has fewer cells than a header, and a footer fewer than a row.
constexpr std::size_t min_header_cells = 3, min_row_cells = 2;

std::size_t count_nonempty_cells(const Row& row) { return row.cells.size() - std::ranges::count(row.cells, ""); }

// RFC 4180, with any line ending, spaces around quotes, and quotes inside an unquoted cell.
class CsvParser {
 public:
  // `table` locates errors.
  CsvParser(std::string_view text, char separator, const Table& table)
      : remaining_(text), separator_(separator), table_(table) {}

  // Skips blank rows.
  std::optional<Row> read_row() {
    while (!remaining_.empty()) {
      if (line_ > max_lines) table_.throw_row_error(line_, format_text("exceeds the limit of {} lines", max_lines));
      Row row{.number = line_};
      for (bool has_next_cell = true; has_next_cell;) {
        if (row.cells.size() == max_columns) {
          table_.throw_row_error(line_, format_text("exceeds the limit of {} columns", max_columns));
        }
        const std::size_t first_line = line_;
        has_next_cell = read_cell(row.cells.emplace_back());
        const bool is_multiline = line_ > first_line + (has_next_cell ? 0 : 1) && row.cells.back().contains(' ');
        if (is_multiline) row.multiline_cells.push_back(row.cells.size() - 1);
      }
      if (count_nonempty_cells(row) > 0) return row;
    }
    return std::nullopt;
  }

 private:
  // Returns whether the row has another cell.
  bool read_cell(std::string& cell) {
    const auto spaces = *bp::lit(' ');
    const auto quoted = '"' >> *((bp::char_ - '"') | "\"\"" >> bp::attr('"')) >> '"' >> spaces;
    const auto unquoted = !bp::lit('"') >> *(bp::char_ - (bp::lit(separator_) | '\r' | '\n'));
    std::string text;
    const std::size_t first_line = line_;
    consume(spaces);
    const bool is_parsed = remaining_.starts_with('"') ? consume(quoted, text) : consume(unquoted, text);
    line_ += std::ranges::count(text, '\n');
    if (!text.empty()) cell = normalize_cell(text);
    if (is_parsed && consume(bp::lit(separator_))) return true;
    if (!is_parsed || !consume(bp::lit("\r\n") | '\r' | '\n' | bp::eoi)) {
      table_.throw_row_error(
          first_line, "a cell begins with a quote and does not end with one; inside quotes, a quote is written \"\"");
    }
    ++line_;
    return false;
  }

  bool consume(const auto& parser, auto&... attribute) {
    auto position = remaining_.begin();
    if (!bp::prefix_parse(position, remaining_.end(), parser, attribute...)) return false;
    remaining_ = {position, remaining_.end()};
    return true;
  }

  std::string_view remaining_;
  char separator_;
  const Table& table_;
  std::size_t line_ = 1;
};

// The number of leading rows that are no wider than the header, and the header's width.
std::pair<std::size_t, std::size_t> score_separator(std::string_view text, char separator, const Table& table) {
  CsvParser parser(text.substr(0, 1 << 16), separator, table);
  std::size_t row_count = 0, width = 0;
  try {
    while (const std::optional<Row> row = parser.read_row()) {
      if (width == 0 && count_nonempty_cells(*row) >= min_header_cells) width = row->cells.size();
      row_count += count_nonempty_cells(*row) >= min_row_cells && row->cells.size() <= width ? 1 : 0;
    }
  } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): if this separator wins, read_csv reports the error.
  }
  return {row_count, width};
}

char detect_separator(std::string_view text, const std::string& option, const Table& table) {
  if (option == "tab" || option == "\\t") return '\t';
  if (option.size() > 1 || option.find_first_of("\"\r\n ") == 0) {
    throw BadInput("--separator is '{}'; expected one character such as ';', or 'tab'", option);
  }
  if (!option.empty()) return option.front();
  return std::ranges::max({',', ';', '\t', '|'}, {},
                          [&](char separator) { return score_separator(text, separator, table); });
}

void drop_totals_row(Table& table) {
  const auto& [line, cells, _] = table.rows.back();
  const std::string label = make_slot_name(*std::ranges::find_if_not(cells, &std::string::empty));
  if (table.rows.size() == 1 || !is_one_of(label, {"total", "totals", "grand_total", "sum"})) return;
  table.add_note("skipped as a row of totals", {line});
  table.rows.pop_back();
}

}  // namespace

Table read_csv(std::string_view text, const std::string& source, const std::string& separator) {
  Table table{.source = source, .row_unit = "line"};
  CsvParser parser(text, detect_separator(text, separator, table), table);
  std::vector<std::size_t> skipped_lines, padded_lines;
  while (std::optional<Row> row = parser.read_row()) {
    auto& [line, cells, _] = *row;
    const std::size_t width = table.header.size();
    if (count_nonempty_cells(*row) < (width == 0 ? min_header_cells : min_row_cells) || cells == table.header) {
      skipped_lines.push_back(line);
    } else if (width == 0) {
      table.header = std::move(cells);
    } else {
      while (cells.size() > width && cells.back().empty()) cells.pop_back();
      if (cells.size() > width) {
        table.throw_row_error(line, format_text("the row has {} cells, and the header {}; quote a cell that contains "
                                                "the separator",
                                                cells.size(), width));
      }
      if (cells.size() < width && !table.header[cells.size()].empty()) padded_lines.push_back(line);
      cells.resize(width);
      table.add_row(*std::move(row));
    }
  }
  if (table.rows.empty()) {
    throw BadInput(
        "{}: has no {}; expected a header of at least {} columns, then a row for each entity, with commas, "
        "semicolons or tabs between the cells",
        source, table.header.empty() ? "header" : "rows", min_header_cells);
  }
  table.add_note("skipped as a title, a footer or a repeated header", skipped_lines);
  table.add_note("shorter than the header, so the last cells are unknown", padded_lines);
  drop_totals_row(table);
  return table;
}

}  // namespace dialgym::data
