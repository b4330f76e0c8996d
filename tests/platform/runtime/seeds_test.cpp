#include "platform/runtime/env/seeds.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <gtest/gtest.h>

namespace dialgym::host {

// A seed of 0 stays 0 when scrambled, so these are the first outputs of SplitMix64's reference code for that seed.
TEST(Random, IsSplitMix64) {
  Random random(0);
  EXPECT_EQ(random(), 0xe220a8397b1dcdafULL);
  EXPECT_EQ(random(), 0x6e789e6aa1b965f4ULL);
}

TEST(Random, ShufflesUniformly) {
  Random random(1);
  std::array<int, 9> counts{};
  for (int trial = 0; trial < 60'000; ++trial) {
    std::array<std::size_t, 3> items{0, 1, 2};
    random.shuffle(items);
    ++counts.at((3 * items[0]) + items[1]);
  }
  EXPECT_EQ(std::ranges::count_if(counts, [](int count) { return std::abs(count - 10'000) < 400; }), 6);
}

TEST(Seeds, NeverRepeatAcrossRunsSplitsOrUses) {
  std::set<std::uint64_t> seen;
  for (std::uint64_t run = 0; run < 20; ++run) {
    EXPECT_TRUE(seen.insert(get_encoder_seed(run)).second && seen.insert(get_policy_seed(run)).second);
    for (const Split split : {Split::training, Split::validation, Split::test}) {
      for (std::uint64_t dialogue = 0; dialogue < 500; ++dialogue) {
        ASSERT_EQ(get_dialogue_seed(run, split, dialogue) >> 62, static_cast<std::uint64_t>(split));
        ASSERT_TRUE(seen.insert(get_dialogue_seed(run, split, dialogue)).second);
        ASSERT_TRUE(seen.insert(get_decision_seed(run, split, dialogue)).second);
      }
    }
  }
}

}  // namespace dialgym::host
