// The rules for a system act that an agent chooses itself. Every act of a summary action or the expert meets them,
// whatever the belief.
#pragma once

#include <span>

#include "slot_filling/tracker.hpp"

namespace dialgym::slot_filling {

// Throws BadInput with the rule that `act` breaks. `offered` holds the names offered since the last act with name=none.
void check_system_act(const Act& act, const Domain& domain, std::span<const Value> offered);

// What a valid act with name=none is based on. PyDial's user relaxes its goal for any such act, so an agent could
// succeed with claims about values that nobody asked for.
enum class ClaimBasis : std::uint8_t {
  tracker,   // The built-in tracker's search, as for a summary action.
  database,  // Other constraints, for which the claim is true.
  unknown,   // A name that was not asked for, or constraints that the act omits.
};

ClaimBasis find_claim_basis(const Act& act, const Domain& domain, const Tracker& tracker);

}  // namespace dialgym::slot_filling
