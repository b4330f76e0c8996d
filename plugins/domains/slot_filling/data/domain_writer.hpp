// Writing an imported domain in PyDial's format: NAME-rules.json and NAME-dbase.db.
#pragma once

#include <span>
#include <string>

#include "columns.hpp"
#include "data/host.hpp"

namespace dialgym::data {

struct ImportedDomain {
  std::string name;
  std::string source;  // The table's path, for error messages.
  std::span<const Column> columns;
  bool has_split_rows;  // An entity has a row for each value of a list.
};

// Writes to the output directory's pydial/, once a task has opened from the files. Throws BadInput if none opens, or if
// other data has the name; with `replace`, such data in that directory is kept as FILE.old.
void write_domain(const Request& request, const ImportedDomain& domain, bool replace);

}  // namespace dialgym::data
