// How many dialogues a run has.
#pragma once

#include <dialgym/abi/budget.h>

namespace dialgym::host {

// For a task that names none.
inline constexpr dg_budget fallback_budget{.train = 4000, .test = 500};
inline constexpr dg_budget max_budget{.train = 10'000'000, .test = 2'000'000};
inline constexpr std::size_t max_pretraining_dialogues = 1'000'000'000'000;

}  // namespace dialgym::host
