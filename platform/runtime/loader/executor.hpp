// The host's side of abi/parallel.h.
#pragma once

#include <dialgym/abi/parallel.h>

namespace dialgym::host {

class Agent;

// A `thread_count` of 0 means every core, which is also the upper limit.
dg_executor make_executor(std::size_t thread_count);

// Does nothing if the policy lacks the extension.
void set_executor(Agent& agent, std::size_t thread_count);

}  // namespace dialgym::host
