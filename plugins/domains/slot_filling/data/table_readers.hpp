// One reader for each format. All throw BadInput.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "table.hpp"

namespace dialgym::data {

// `separator` is one character, "tab", or empty to detect it.
Table read_csv(std::string_view text, const std::string& source, const std::string& separator);

// A list of objects, an object that contains such a list, or JSON Lines. `list_key` selects one of several lists.
Table read_json(std::string text, const std::string& source, const std::string& list_key);

// `table_name` may be empty if the database has one table.
Table read_sqlite(const std::filesystem::path& path, const std::string& table_name, const std::string& encoding);

}  // namespace dialgym::data
