// From a set of the system's tuples to a turn with values.
#pragma once

#include <dialgym/actions.hpp>

#include "multiwoz/tracker.hpp"

namespace dialgym::multiwoz {

// Replaces `turn`, which comes out grouped. `indexes` ascend, and may be masked. The empty set means reqmore.
void lexicalize_actions(const Model& model, const Tracker& tracker, ActionSet indexes, Draws& draws, Turn& turn);

// Under the strict rules, the slots whose values follow a book item.
std::span<const Slot> get_booking_detail_slots(Domain domain);

}  // namespace dialgym::multiwoz
