// A table or a view of a SQLite database. SQLite includes the committed rows of the write-ahead log.
#include <algorithm>
#include <utility>

#include <SQLiteCpp/Database.h>

#include "sql.hpp"
#include "table_readers.hpp"
#include "unicode.hpp"

namespace dialgym::data {
namespace {

constexpr int busy_timeout_ms = 5000;

std::string select_table(const SQLite::Database& database, const std::string& source, const std::string& table_name) {
  SQLite::Statement query(database,
                          "SELECT name, type = 'view' FROM pragma_table_list WHERE type != 'shadow' AND name NOT GLOB "
                          "'sqlite_*' ORDER BY name");
  std::vector<std::string> tables;
  std::string choices;
  while (query.executeStep()) {
    std::string name = query.getColumn(0).getString();
    if (!table_name.empty() && to_lower_case(name) == to_lower_case(table_name)) return name;
    choices += (choices.empty() ? "" : ", ") + name;
    if (query.getColumn(1).getInt() == 0) tables.push_back(std::move(name));
  }
  if (table_name.empty() && tables.size() == 1) return tables.front();
  if (choices.empty()) throw BadInput("{}: the SQLite database has no tables", source);
  throw BadInput(
      "{}: the SQLite database has {}; choose one with --table: {:.500}", source,
      table_name.empty() ? format_text("{} tables", tables.size()) : format_text("no table '{}'", table_name), choices);
}

void read_rows(SQLite::Statement& query, const std::string& encoding, Table& table) {
  std::vector<std::size_t> blob_rows;
  std::size_t byte_count = 0;
  for (std::size_t number = 1; query.executeStep(); ++number) {
    Row row{.number = number};
    for (int index = 0; index < query.getColumnCount(); ++index) {
      const SQLite::Column value = query.getColumn(index);
      std::string text;
      if (value.isBlob()) {
        if (blob_rows.empty() || blob_rows.back() != number) blob_rows.push_back(number);
      } else {
        text = value.isFloat() ? format_number(value.getDouble()) : value.getString();
      }
      byte_count += text.size() + 1;
      if (byte_count > max_table_bytes) {
        table.throw_row_error(number, format_text("exceeds the limit of {} MB of text", max_table_bytes >> 20));
      }
      // SQLite stores text without validating it.
      if (!is_ascii(text)) {
        text = decode_text(text, encoding, format_text("{}, '{}'", table.format_location(number), table.header[index]));
      }
      row.cells.push_back(normalize_cell(text));
    }
    if (!std::ranges::all_of(row.cells, &std::string::empty)) table.add_row(std::move(row));
  }
  table.add_note("BLOB cells are unknown values", blob_rows);
}

}  // namespace

Table read_sqlite(const std::filesystem::path& path, const std::string& table_name, const std::string& encoding) {
  Table table{.source = path.string(), .row_unit = "row"};
  try {
    SQLite::Database database(absolute(path), SQLite::OPEN_READONLY, busy_timeout_ms);
    const std::string name = select_table(database, table.source, table_name);
    // SQLite would read the missing end of the last page as zeros.
    if (file_size(path) % database.execAndGet("PRAGMA page_size").getUInt() != 0) {
      throw BadInput("{}: the SQLite database is truncated", table.source);
    }
    SQLite::Statement query(database, format_text("SELECT * FROM {} NOT INDEXED", quote_sql_identifier(name)));
    for (int index = 0; index < query.getColumnCount(); ++index) {
      table.header.push_back(normalize_cell(query.getColumnName(index)));
    }
    read_rows(query, encoding, table);
    if (table.rows.empty()) throw BadInput("{}: the SQLite table '{}' has no rows", table.source, name);
  } catch (const SQLite::Exception& error) {
    throw BadInput("{}: cannot read the SQLite database: {}", table.source, error.what());
  }
  return table;
}

}  // namespace dialgym::data
