// Behaviour cloning on a task's corpus.
#pragma once

#include <dialgym/policy.hpp>

#include "rollout_buffer.hpp"

namespace dialgym::ppo {

// A step for each system turn of the corpus, with no masks and no rewards. A corpus has tokens, not observations. So a
// turn's features are 1 where their label is the name of a token since the previous system turn, and 0 elsewhere.
// On a multi-binary task, consecutive action tokens are one turn. Empty if no token names a feature.
Rollout convert_corpus(const dg_corpus& corpus, const Layout& features, const InputView& view, bool is_multi_binary);

}  // namespace dialgym::ppo
