#include <gtest/gtest.h>
#include <dialgym/random.hpp>

#include "target.hpp"

namespace dialgym::fuzzing {
namespace {

void mutate(std::string& input, Random& random) {
  if (input.empty()) return;
  const std::size_t position = random.below(input.size());
  const std::size_t count = 1 + random.below(8);
  switch (random.below(6)) {
    case 0:
      input.erase(position, count);
      break;
    case 1:
      input.insert(position, input.substr(random.below(input.size()), count));
      break;
    case 2:
      input.replace(position, count, count, random.chance(0.5) ? '\0' : '\xff');
      break;
    case 3:
      input[position] = input[random.below(input.size())];
      break;
    default:
      input[position] = static_cast<char>(input[position] ^ (1 << random.below(8)));
  }
}

class Mutations : public testing::TestWithParam<std::string> {};

TEST_P(Mutations, AreAcceptedOrRejectedWithoutAnException) {
  constexpr int trials = 3000;
  const std::vector<std::string> inputs = examples();
  for (const std::string& input : inputs) ASSERT_TRUE(accepts(input));
  Random random(1);
  int accepted = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::string input = inputs[random.below(inputs.size())];
    for (std::size_t remaining = 1 + random.below(3); remaining > 0; --remaining) mutate(input, random);
    ASSERT_NO_THROW(accepted += accepts(input) ? 1 : 0) << "trial " << trial;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, trials);
}

INSTANTIATE_TEST_SUITE_P(Fuzzing, Mutations, testing::Values(name()));

}  // namespace
}  // namespace dialgym::fuzzing
