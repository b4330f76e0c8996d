#include "domain_directory.hpp"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include <SQLiteCpp/SQLiteCpp.h>
#include <nlohmann/json.hpp>

#include <dialgym/format.hpp>

namespace dialgym::slot_filling {
namespace {

SQLite::Database open_database(const std::filesystem::path& path) {
  SQLite::Database connection(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  connection.exec("PRAGMA synchronous = OFF");
  return connection;
}

}  // namespace

DomainDirectory::DomainDirectory() {
  std::string pattern = std::filesystem::temp_directory_path() / "dialgym-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

DomainDirectory::~DomainDirectory() { std::filesystem::remove_all(path_); }

void DomainDirectory::write(const std::string& name, const DomainData& data) const {
  nlohmann::ordered_json ontology{{"type", data.type},
                                  {"system_requestable", data.system_requestable},
                                  {"requestable", data.requestable},
                                  {"method", data.methods},
                                  {"discourseAct", data.discourse_acts}};
  for (const auto& [slot, values] : data.informable) ontology["informable"][slot] = values;
  std::ofstream(rules(name)) << ontology;

  std::string columns;
  std::string parameters;
  for (const std::string& slot : data.requestable) {
    columns += format_text(R"(,"{}")", slot);
    parameters += ",?";
  }
  std::filesystem::remove(database(name));
  SQLite::Database connection = open_database(database(name));
  SQLite::Transaction transaction(connection);
  connection.exec(format_text(R"(CREATE TABLE "{}" ({}))", name, columns.substr(1)));
  SQLite::Statement insert(connection, format_text(R"(INSERT INTO "{}" VALUES ({}))", name, parameters.substr(1)));
  for (const Strings& row : data.rows) {
    for (int parameter = 1; const std::string& cell : row) insert.bind(parameter++, cell);
    insert.exec();
    insert.reset();
  }
  transaction.commit();
}

void DomainDirectory::execute(const std::string& name, const std::string& sql) const {
  open_database(database(name)).exec(sql);
}

}  // namespace dialgym::slot_filling
