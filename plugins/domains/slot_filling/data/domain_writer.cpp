#include "domain_writer.hpp"

#include <array>
#include <memory>
#include <new>
#include <ranges>

#include <SQLiteCpp/Database.h>
#include <sqlite3.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/scope/scope_exit.hpp>
#include <nlohmann/json.hpp>

#include "sql.hpp"
#include "unicode.hpp"

namespace dialgym::data {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_name_length = 64;

struct OutputFile {
  std::string name, bytes;
};

auto filter_slots(std::span<const Column> columns) {
  return columns | std::views::filter([](const Column& column) { return column.role != Role::ignored; });
}

// In an act, type=VALUE is the domain's type or else a value of the slot entity_type, so the two must differ.
std::string choose_domain_type(const ImportedDomain& domain) {
  std::string type = to_lower_case(domain.name);
  for (const Column& column : filter_slots(domain.columns)) {
    while (column.slot == "entity_type" && std::ranges::contains(column.values, type)) type += " entity";
  }
  return type;
}

std::string serialize_ontology(const ImportedDomain& domain) {
  nlohmann::ordered_json ontology{
      {"type", choose_domain_type(domain)}, {"informable", {}}, {"system_requestable", {}}, {"requestable", {}}};
  for (const Column& column : filter_slots(domain.columns)) {
    if (column.role != Role::request) ontology["informable"][column.slot] = column.values;
    if (column.role == Role::constraint) ontology["system_requestable"].push_back(column.slot);
    ontology["requestable"].push_back(column.slot);
  }
  if (domain.has_split_rows) ontology["merge_rows"] = true;
  return ontology.dump(1) + '\n';
}

std::string serialize_database(std::span<const Column> columns) {
  SQLite::Database database(":memory:", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  std::string create_sql = "CREATE TABLE entities (", insert_sql = "INSERT INTO entities VALUES (";
  for (const Column& column : filter_slots(columns)) {
    create_sql += quote_sql_identifier(column.slot) + " TEXT,";  // So that 007 and 1e3 are not converted to numbers.
    insert_sql += "?,";
  }
  create_sql.back() = insert_sql.back() = ')';
  database.exec(create_sql);

  SQLite::Statement insert(database, insert_sql);
  for (std::size_t row_index = 0; row_index < columns.front().cells.size(); ++row_index) {
    insert.clearBindings();  // An unbound parameter is NULL.
    for (int parameter_index = 0; const Column& column : filter_slots(columns)) {
      ++parameter_index;
      const std::string& cell = column.cells[row_index];
      if (!cell.empty()) insert.bind(parameter_index, column.role == Role::request ? cell : to_lower_case(cell));
    }
    insert.exec();
    insert.reset();
  }

  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, decltype(&sqlite3_free)> bytes(
      sqlite3_serialize(database.getHandle(), "main", &size, 0), sqlite3_free);
  if (bytes == nullptr) throw std::bad_alloc();
  return {bytes.get(), bytes.get() + size};
}

void validate_domain_name(const Host& host, const std::string& name) {
  if (name.empty() || name.starts_with('-') || name.size() > max_name_length ||
      !consists_of(to_lower_case(name), u"abcdefghijklmnopqrstuvwxyz0123456789-_")) {
    throw BadInput("invalid domain name '{}'; give --name up to {} letters, digits, '-' and '_'", name,
                   max_name_length);
  }
  for (const std::string& task_id : host.list_plugin_tasks()) {
    if (task_id.substr(0, task_id.find('/')) == name) {
      throw BadInput("a plugin has tasks named {}/...; choose another name with --name", name);
    }
  }
}

// Of two domains with one name in different searched directories, one would shadow the other.
void require_no_shadowing(const Request& request, std::span<const OutputFile> files, const fs::path& directory) {
  const bool is_searched = std::ranges::any_of(request.search_directories, [&](const fs::path& data_directory) {
    return weakly_canonical(data_directory / "pydial") == canonical(directory);
  });
  for (const fs::path& data_directory :
       is_searched ? request.search_directories : std::vector{request.output_directory}) {
    for (const fs::path& other_directory : {data_directory / "pydial", data_directory}) {
      for (const OutputFile& file : files) {
        if (!exists(other_directory / file.name) || equivalent(other_directory, directory)) continue;
        throw BadInput("{} exists already; choose another name with --name, or move that domain",
                       (other_directory / file.name).string());
      }
    }
  }
}

// Restates the plugin's error in terms of the user's table.
void validate_staged_files(const Host& host, const ImportedDomain& domain, std::span<const OutputFile> files,
                           const fs::path& staging_directory) {
  try {
    host.validate_task("slot-filling", domain.name + "/env3", staging_directory);
  } catch (const BadInput& error) {
    std::string message = error.what();
    boost::replace_all(message, "slot-filling: ", "");
    boost::replace_all(message, "'system_requestable'", "constraint");
    for (const OutputFile& file : files) {
      boost::replace_all(message, (staging_directory / file.name).string(), domain.source);
    }
    throw BadInput("{}; --constraints and --ignore choose other columns", message);
  }
}

}  // namespace

void write_domain(const Request& request, const ImportedDomain& domain, bool replace) {
  const Host& host = request.host;
  validate_domain_name(host, domain.name);
  const std::array files{OutputFile{domain.name + "-rules.json", serialize_ontology(domain)},
                         OutputFile{domain.name + "-dbase.db", serialize_database(domain.columns)}};
  const fs::path directory = request.output_directory / "pydial";
  host.lock_directory(directory);
  require_no_shadowing(request, files, directory);
  const auto conflict = std::ranges::find_if(files, [&](const OutputFile& file) {
    const fs::path path = directory / file.name;
    return exists(path) && host.compute_file_sha256(path) != host.compute_sha256(file.bytes);
  });
  if (conflict != files.end() && !replace) {
    throw BadInput("{} exists already, with other content; choose another name with --name, or give --replace",
                   (directory / conflict->name).string());
  }

  const fs::path staging_directory = directory / ".importing";
  const boost::scope::scope_exit remove_staging_directory([&] {
    std::error_code ignored;
    remove_all(staging_directory, ignored);
  });
  create_directory(staging_directory);
  for (const OutputFile& file : files) host.write_file(staging_directory / file.name, file.bytes);
  validate_staged_files(host, domain, files, staging_directory);

  // Both old files are moved first: a task rejects an incomplete pair, but cannot detect a mismatched one.
  for (const OutputFile& file : files) {
    if (conflict == files.end() || !exists(directory / file.name)) continue;
    host.log_message(format_text("the earlier {} is kept as {}", file.name, host.backup_file(directory / file.name)));
  }
  for (const OutputFile& file : files) rename(staging_directory / file.name, directory / file.name);
}

}  // namespace dialgym::data
