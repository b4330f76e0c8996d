// The limit on the memory that one built-in plugin may allocate because of its options.
#pragma once

#include <string_view>

namespace dialgym {

inline constexpr double default_memory_limit_gib = 4;

// Peak bytes per byte of saved state: the state itself, and the checkpoint's buffer while it is reallocated.
inline constexpr double saved_state_overhead = 4;

// Throws BadInput if `estimated_bytes` exceeds $DIALGYM_MEMORY_LIMIT_GIB (or its default), the physical memory, or what
// the process's resource limits leave. `cause` lists the options and sizes behind the estimate, as name=value.
// Estimates are doubles so that products of options cannot overflow. Makes system calls: keep it out of inner loops.
void check_memory_limit(double estimated_bytes, std::string_view cause);

}  // namespace dialgym
