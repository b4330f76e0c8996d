// A result as text for a person.
#pragma once

#include <string>

#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/results/result.hpp"

namespace dialgym::host {

// "task.error_rate=0, task.on_masked=waste", with control characters escaped.
std::string format_options(const OptionList& options);

// A few lines: the run, the task options that are not the task's own, and the scores.
std::string format_summary(const RunResult& result, Split split = Split::test);

}  // namespace dialgym::host
