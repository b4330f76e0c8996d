// N-best lists as text. The returned scores sum to 1: the missing probability goes to null().
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include <dialgym/abi/live.h>

#include "dialogue/act.hpp"
#include "dialogue/vocabulary.hpp"

namespace dialgym::dialogue {

// Throws BadInput for an act that the tracker cannot take.
using UserActParser = std::function<Act(std::string_view text)>;

// From a recording. Throws BadInput for an invalid act or score, and for scores that sum to more than 1.
std::vector<Hypothesis> parse_recorded_nbest(std::span<const dg_hypothesis> nbest, const UserActParser& parse_user_act);

// From a recogniser; see `hear` in abi/live.h. An ignored hypothesis keeps its share of the probability, as null().
std::vector<Hypothesis> parse_live_nbest(std::span<const dg_hypothesis> nbest, const UserActParser& parse_user_act,
                                         const Vocabulary& vocabulary, bool require_usable, dg_ignored_sink ignored);

}  // namespace dialgym::dialogue
