#pragma once

#include "check_reporter.hpp"
#include "probe_env.hpp"

namespace dialgym::host {

// Checks the contract of abi/env.h, then each extension's. `options` are those that `task` was opened with.
void check_domain(const Task& task, const Overrides& options, const CheckReporter& reporter);

// `traces` are complete dialogues of `task`.
void check_extensions(const Task& task, std::span<const Trace> traces, const CheckReporter& reporter);

}  // namespace dialgym::host
