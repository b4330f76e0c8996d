// `dialgym tune`: chooses among a suite's systems on validation dialogues, and then tests the best.
#pragma once

#include "candidates.hpp"
#include "platform/suites/bench.hpp"

namespace dialgym::host::tuning {

// Returns false if a run failed. If that is a tuning run, nothing is chosen or tested.
bool run_tuning(const BenchOptions& options, Metric metric);

}  // namespace dialgym::host::tuning
