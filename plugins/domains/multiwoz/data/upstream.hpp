// Derives the tasks' data file from the files of ConvLab-3.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace dialgym::multiwoz {

// Returns the content of a file, given its path in ConvLab-3's tree.
using UpstreamReader = std::function<std::string(std::string_view path)>;

// The content of the data file. The reader must have verified each file's checksum.
std::string derive_data_file(const UpstreamReader& read_upstream);

}  // namespace dialgym::multiwoz
