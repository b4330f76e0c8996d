// Calling a data set's function, with the host's services.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <dialgym/abi/data.h>

namespace dialgym::host {

// See dg_data_request.
struct DataRequest {
  std::vector<std::filesystem::path> search_directories;
  std::filesystem::path output_directory{};
  std::string mirror_url{};
  std::vector<dg_data_argument> arguments{};
  bool is_named = false;
};

using DataFunction = dg_status (*)(const dg_data_request*, dg_error*);

// Throws BadInput or std::runtime_error with the function's message.
void call_data_function(DataFunction function, const DataRequest& request);

}  // namespace dialgym::host
