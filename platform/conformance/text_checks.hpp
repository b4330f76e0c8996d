// The check of abi/text.h. It throws if the domain breaks its contract.
#pragma once

#include "probe_env.hpp"

namespace dialgym::host {

void check_text(const Task& task, const Trace& trace);

}  // namespace dialgym::host
