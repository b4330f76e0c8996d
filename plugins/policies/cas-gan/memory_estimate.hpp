// Checks of the policy's estimated peak memory against the limit. Each throws BadInput before anything is allocated.
#pragma once

#include <cstddef>

#include "config.hpp"
#include "nn/language_model.hpp"

namespace dialgym::cas_gan {

// `corpus_size` is the number of sequences to pre-train on; 0 if there is no corpus, or none yet.
void check_training_memory(const Config& config, const TaskSpec& task, const Layout& features,
                           const nn::SequenceShape& shape, std::size_t corpus_size);

// For sampling or scoring `sequence_count` sequences at once.
void check_generation_memory(const GeneratorConfig& config, const nn::SequenceShape& shape, std::size_t sequence_count);

}  // namespace dialgym::cas_gan
