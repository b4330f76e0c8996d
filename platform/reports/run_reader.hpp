// Parsing result.json and suite.json. These functions throw BadInput.
#pragma once

#include "platform/runtime/support/json.hpp"
#include "run_record.hpp"

namespace dialgym::host::reports {

// A string without its quotes; any other value as JSON.
std::string format_value(const Json& value);

RunRecord read_run(const std::filesystem::path& result_file);
// A record without scores for each run of the suite.
std::vector<RunRecord> read_expected_runs(const std::filesystem::path& manifest_file);

}  // namespace dialgym::host::reports
