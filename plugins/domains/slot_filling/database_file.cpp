// Reads a domain's rows from an SQLite database.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <system_error>

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>
#include <dialgym/data_limits.hpp>
#include <dialgym/error.hpp>

#include "dialogue/vocabulary.hpp"
#include "slot_filling/domain_files.hpp"

namespace dialgym::slot_filling {
namespace {

namespace fs = std::filesystem;

constexpr int busy_timeout_ms = 5000;

// SQLite keeps the -wal and -shm files beside the target of a symbolic link.
fs::path get_sidecar_path(const fs::path& database, std::string_view suffix) {
  return fs::canonical(database) += suffix;
}

bool has_wal_frames(const fs::path& database) {
  std::error_code error;
  return fs::file_size(get_sidecar_path(database, "-wal"), error) > 0 && !error;
}

// Opening a database in WAL mode creates its -wal and -shm files, which fails in a read-only directory. With no frames
// and no -shm file, the main file is complete and has no connection, so it is opened as immutable, which creates none.
SQLite::Database open_database(const fs::path& path) {
  constexpr int wal_format_version = 2;
  const bool is_immutable = SQLite::Database::getHeaderInfo(path).fileFormatReadVersion == wal_format_version &&
                            !has_wal_frames(path) && !fs::exists(get_sidecar_path(path, "-shm"));
  std::string uri = "file://";
  for (const unsigned char byte : fs::canonical(path).string()) uri += byte == '/' ? "/" : format_text("%{:02x}", byte);
  return {uri + (is_immutable ? "?immutable=1" : ""), SQLite::OPEN_READONLY | SQLite::OPEN_URI, busy_timeout_ms};
}

// NOT INDEXED gives the rows in rowid order.
SQLite::Statement select_rows(const SQLite::Database& database, std::string_view table) {
  std::string identifier;
  for (const char character : table) identifier.append(character == '"' ? 2 : 1, character);
  return {database, format_text(R"(SELECT * FROM "{}" NOT INDEXED)", identifier)};
}

std::optional<int> find_column(const SQLite::Statement& query, std::string_view slot) {
  for (int column = 0; column < query.getColumnCount(); ++column) {
    if (dialogue::to_lower_case(query.getColumnName(column)) == dialogue::to_lower_case(slot)) return column;
  }
  return std::nullopt;
}

std::string find_table(const SQLite::Database& database, std::string_view table_name, const DomainData& data) {
  Strings tables;
  SQLite::Statement schema(database,
                           "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'");
  while (schema.executeStep()) {
    tables.push_back(schema.getColumn(0).getString());
    if (dialogue::to_lower_case(tables.back()) == dialogue::to_lower_case(table_name)) return tables.back();
  }
  if (tables.size() > 1) {
    std::erase_if(tables, [&](const std::string& table) {
      const SQLite::Statement query = select_rows(database, table);
      return std::ranges::any_of(data.requestable, [&](const std::string& slot) { return !find_column(query, slot); });
    });
  }
  if (tables.size() != 1) {
    throw BadInput("{}: has no table '{}', and {} tables have a column for every slot; expected exactly 1",
                   data.rows_source, table_name, tables.size());
  }
  return tables.front();
}

void read_table(SQLite::Statement query, DomainData& data) {
  std::vector<int> columns;
  for (const std::string& slot : data.requestable) {
    const std::optional<int> column = find_column(query, slot);
    if (!column) {
      throw BadInput("{}: has no column '{}', which {} lists as a slot", data.rows_source, slot, data.rules_source);
    }
    columns.push_back(*column);
  }

  while (query.executeStep()) {
    if (data.rows.size() == max_rows) throw BadInput("{}: has over the limit of {} rows", data.rows_source, max_rows);
    Strings& row = data.rows.emplace_back();
    for (const int column : columns) {
      if (row.emplace_back(query.getColumn(column).getText(not_available_text)).size() > max_cell_bytes) {
        throw BadInput("{}: '{}' in row {} is over the limit of {} bytes", data.rows_source,
                       data.requestable[row.size() - 1], data.rows.size(), max_cell_bytes);
      }
    }
  }
}

std::string describe_error(const SQLite::Exception& error, const fs::path& path) {
  if (error.getExtendedErrorCode() == SQLITE_READONLY_ROLLBACK) {
    return format_text(
        "{} holds an interrupted transaction; run any query on the database with sqlite3 to roll it back",
        get_sidecar_path(path, "-journal").string());
  }
  if ((error.getErrorCode() == SQLITE_CANTOPEN || error.getErrorCode() == SQLITE_READONLY) && has_wal_frames(path)) {
    return format_text("{}; its write-ahead log {} needs a readable -shm file or a writable directory", error.what(),
                       get_sidecar_path(path, "-wal").string());
  }
  return error.what();
}

}  // namespace

void read_rows(const fs::path& path, std::string_view table_name, DomainData& data) {
  std::error_code size_error;  // SQLite reports a file that cannot be read.
  if (fs::file_size(path, size_error) > (max_data_file_megabytes << 20) && !size_error) {
    throw BadInput("{}: is over the limit of {} MB", path.string(), max_data_file_megabytes);
  }
  try {
    SQLite::Database database = open_database(path);
    const std::string table = find_table(database, table_name, data);
    // SQLite reads the missing end of a truncated last page as zeros.
    const unsigned page_size = database.execAndGet("PRAGMA page_size").getUInt();
    if (fs::file_size(path) % page_size != 0) {
      throw BadInput("{}: is truncated: its {} bytes are no multiple of the page size {}", data.rows_source,
                     fs::file_size(path), page_size);
    }
    read_table(select_rows(database, table), data);
    data.files.push_back(path);
    if (has_wal_frames(path)) data.files.push_back(get_sidecar_path(path, "-wal"));
  } catch (const SQLite::Exception& error) {
    throw BadInput("{}: cannot be read as an SQLite database: {}", data.rows_source, describe_error(error, path));
  }
}

}  // namespace dialgym::slot_filling
