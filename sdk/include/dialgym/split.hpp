// For a domain that keeps some of its goals for testing.
#pragma once

#include <cstdint>

namespace dialgym {

// The top two bits of a dialogue's seed are its split: 0 for training, 1 for validation and 2 for test.
constexpr bool is_test_dialogue(std::uint64_t seed) { return seed >> 62 == 2; }

}  // namespace dialgym
