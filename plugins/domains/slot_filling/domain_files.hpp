// Reads a domain from PyDial's two files: NAME-rules.json and NAME-dbase.db. Every function throws BadInput.
#pragma once

#include <filesystem>
#include <string_view>

#include "slot_filling/domain_data.hpp"

namespace dialgym::slot_filling {

// ontology_file.cpp. Fills `type`, if the file has one, and the slot, method and discourse act lists, as written.
void read_ontology(const std::filesystem::path& path, DomainData& data);

// database_file.cpp. Fills `rows` with the `requestable` columns of `table_name`, or else of the only table that has
// them. Appends the files that determine the rows to `files`.
void read_rows(const std::filesystem::path& path, std::string_view table_name, DomainData& data);

}  // namespace dialgym::slot_filling
