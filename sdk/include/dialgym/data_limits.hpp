// Limits on a task's data, for a domain that checks them before it reads a file.
#pragma once

#include <cstddef>

namespace dialgym {

// The host refuses a task that lists a larger file in TaskSpec::data_files.
inline constexpr std::size_t max_data_file_megabytes = 4096;

}  // namespace dialgym
