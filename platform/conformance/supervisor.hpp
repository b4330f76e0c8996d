// Checks each plugin in a worker process, so that a crash or a hang is reported like any other failure.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "checks.hpp"

namespace dialgym::host {

// Spawns `dialgym ARGUMENTS --worker I` for each plugin I of the request, and prints the workers' output. A worker that
// writes nothing for `timeout` seconds is killed. Returns the worst status.
CheckStatus supervise_workers(const std::vector<std::string>& arguments, double timeout);

// The worker's side: checks plugin `plugin_index`, and returns the exit status.
int run_worker(const CheckRequest& request, std::size_t plugin_index);

}  // namespace dialgym::host
