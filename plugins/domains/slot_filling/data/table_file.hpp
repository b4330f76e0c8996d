// Reading a table from a file, whose format is detected from its content.
#pragma once

#include <filesystem>
#include <string>

#include "data/host.hpp"
#include "table.hpp"

namespace dialgym::data {

struct ReadOptions {
  std::string encoding, separator, table_name;
};

// Throws BadInput, which names the format if it is a known unsupported one.
Table read_table(const Host& host, const std::filesystem::path& path, const ReadOptions& options);

}  // namespace dialgym::data
