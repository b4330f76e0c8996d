// JSON records as rows. A nested object's members become the columns "outer.inner".
#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "data/json_parsing.hpp"
#include "table_readers.hpp"
#include "unicode.hpp"

namespace dialgym::data {
namespace {

namespace dom = simdjson::dom;

// Sparse records could otherwise make a table far larger than their file.
constexpr std::size_t max_cells = 8'000'000;
constexpr std::size_t max_key_bytes = 1000;

// Python's json module writes the token NaN for a missing number.
std::string replace_nan_with_null(std::string text) {
  if (!text.contains("NaN")) return text;
  std::string output;
  bool is_in_string = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (!is_in_string && text.compare(index, 3, "NaN") == 0) {
      output += "null";
      index += 2;
      continue;
    }
    output += text[index];
    if (text[index] == '"') is_in_string = !is_in_string;
    if (text[index] == '\\' && index + 1 < text.size()) output += text[++index];
  }
  return output;
}

// An array becomes its items, separated by commas.
std::string format_value(dom::element value) {
  if (value.is_null()) return "";
  if (value.is_string()) return normalize_cell(value.get_string().value());
  if (value.type() == dom::element_type::DOUBLE) return format_number(value.get_double().value());
  if (!value.is_array()) return normalize_cell(simdjson::minify(value));
  std::string items;
  for (const dom::element item : dom::array(value)) {
    const std::string text = format_value(item);
    if (!text.empty()) items += (items.empty() ? "" : ", ") + text;
  }
  return items;
}

std::string join_keys(const std::string& parent_path, std::string_view key) {
  return format_text("{}{}{}", parent_path, parent_path.empty() ? "" : ".", normalize_cell(key));
}

class RecordFlattener {
 public:
  explicit RecordFlattener(Table& table) : table_(table) {}

  void add_record(dom::element record, std::size_t number) {
    if (!record.is_object()) {
      table_.throw_row_error(number, format_text(R"(expected an object such as {{"name": "Elm Inn"}}, got {:.60})",
                                                 simdjson::minify(record)));
    }
    Row row{.number = number};
    add_members(record, "", row);
    if (std::ranges::all_of(row.cells, &std::string::empty)) {
      empty_records_.push_back(number);
      return;
    }
    table_.add_row(std::move(row));
    if (table_.rows.size() * table_.header.size() > max_cells) {
      table_.throw_row_error(number, format_text("records times distinct keys exceeds the limit of {}", max_cells));
    }
  }

  void finish() {
    if (table_.rows.empty())
      throw BadInput("{}: has no records; expected a JSON object for each entity", table_.source);
    for (Row& row : table_.rows) row.cells.resize(table_.header.size());
    table_.add_note("skipped as empty", empty_records_);
  }

 private:
  struct ColumnEntry {
    std::size_t index;
    std::size_t last_row_number = 0;
  };

  void add_members(dom::element object, const std::string& parent_path, Row& row) {
    for (const auto [key, value] : dom::object(object)) {
      const std::string path = join_keys(parent_path, key);
      if (path.size() > max_key_bytes) {
        table_.throw_row_error(row.number, format_text("the key '{:.60}' exceeds {} bytes", path, max_key_bytes));
      }
      if (value.is_object()) {
        add_members(value, path, row);
      } else {
        add_cell(path, value, row);
      }
    }
  }

  void add_cell(const std::string& path, dom::element value, Row& row) {
    const auto [entry, is_new] = columns_.try_emplace(path, table_.header.size());
    if (is_new) table_.header.push_back(path);
    if (table_.header.size() > max_columns) {
      table_.throw_row_error(row.number, format_text("exceeds the limit of {} columns", max_columns));
    }
    auto& [index, last_row_number] = entry->second;
    if (std::exchange(last_row_number, row.number) == row.number) {
      table_.throw_row_error(row.number, format_text("duplicate key '{}'", path));
    }
    row.cells.resize(std::max(row.cells.size(), index + 1));
    row.cells[index] = format_value(value);
    if (value.is_array() && dom::array(value).size() > 1) table_.list_columns.insert(index);
  }

  Table& table_;
  std::unordered_map<std::string, ColumnEntry> columns_;
  std::vector<std::size_t> empty_records_;
};

using RecordLists = std::vector<std::pair<std::string, dom::array>>;

// The lists of objects that are reachable from `object` through objects alone, with their paths.
void find_record_lists(dom::element object, const std::string& parent_path, RecordLists& lists) {
  for (const auto [key, value] : dom::object(object)) {
    if (parent_path.size() + key.size() > max_key_bytes) continue;
    if (value.is_object()) find_record_lists(value, join_keys(parent_path, key), lists);
    if (value.is_array() && value.at(0).is_object()) lists.emplace_back(join_keys(parent_path, key), dom::array(value));
  }
}

dom::array select_record_list(dom::element root, const std::string& source, const std::string& list_key) {
  if (root.is_array() && !list_key.empty()) {
    throw BadInput("{}: is one list of records, so --table '{}' does not apply", source, list_key);
  }
  if (root.is_array()) return root;
  if (!root.is_object()) throw BadInput("{}: expected a list of records, got {:.60}", source, simdjson::minify(root));
  RecordLists lists;
  find_record_lists(root, "", lists);
  if (lists.empty()) {
    throw BadInput(
        R"({}: has no list of records; expected [{{"name": ...}}, ...], as pandas writes with orient="records")",
        source);
  }
  std::string keys;
  for (const auto& [key, list] : lists) {
    if (list_key.empty() ? lists.size() == 1 : key == list_key) return list;
    keys += (keys.empty() ? "" : ", ") + key;
  }
  throw BadInput("{}: has {}; choose one with --table: {:.500}", source,
                 list_key.empty() ? "several lists of records" : format_text("no list '{}'", list_key), keys);
}

// Whether the first line is a complete object, and another line follows.
bool is_json_lines(std::string_view text, dom::parser& parser) {
  const std::size_t line_end = text.find('\n', text.find_first_of("[{"));
  return text.find('{', line_end) != std::string_view::npos &&
         parser.parse(std::string(text.substr(0, line_end))).is_object();
}

}  // namespace

Table read_json(std::string text, const std::string& source, const std::string& list_key) {
  text = replace_nan_with_null(std::move(text));
  dom::parser parser;
  parser.number_as_string(true);  // Integers wider than 64 bits.
  Table table{.source = source, .row_unit = "record"};
  RecordFlattener flattener(table);
  std::size_t number = 0;
  if (is_json_lines(text, parser)) {
    table.row_unit = "line";
    for (const auto characters : text | std::views::split('\n')) {
      ++number;
      std::string line(characters.begin(), characters.end());
      if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
      flattener.add_record(parse_json(parser, line, table.format_location(number)), number);
    }
  } else {
    for (const dom::element record : select_record_list(parse_json(parser, text, source), source, list_key)) {
      flattener.add_record(record, ++number);
    }
  }
  flattener.finish();
  return table;
}

}  // namespace dialgym::data
