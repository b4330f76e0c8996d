#include "dialogue/neighbour_table.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include <gtest/gtest.h>

namespace dialgym::dialogue {
namespace {

std::size_t compute_reference_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::ranges::iota(row, 0);
  for (const char character : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t index = 1; index < row.size(); ++index) {
      diagonal = std::exchange(row[index], std::min({row[index] + 1, row[index - 1] + 1,
                                                     diagonal + (character == other[index - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

TEST(EditDistance, MatchesDynamicProgramming) {
  Random random(1);
  const auto word = [&] {
    std::string text(1 + random.below(random.chance(0.5) ? 8 : max_word_bytes), ' ');
    for (char& character : text) character = "ab\xe9"[random.below(3)];
    return text;
  };
  for (int trial = 0; trial < 1000; ++trial) {
    const std::string one = word();
    const std::string other = word();
    ASSERT_EQ(EditDistance(one).compute_distance(other), compute_reference_distance(one, other)) << one << " " << other;
  }
}

// The first word's neighbours by the definition, averaged over shuffles that settle the ties.
std::vector<double> compute_expected_shares(const std::vector<std::string_view>& words,
                                            std::optional<std::size_t> excluded) {
  constexpr int shuffles = 10'000;
  std::vector<double> distances;
  distances.reserve(words.size());
  for (const std::string_view word : words) {
    distances.push_back(static_cast<double>(compute_reference_distance(words[0], word)));
  }
  std::vector<double> shares(words.size());
  std::vector<std::size_t> others(words.size() - 1);
  std::ranges::iota(others, 1);
  Random random(2);
  for (int shuffle = 0; shuffle < shuffles; ++shuffle) {
    random.shuffle(others);
    std::ranges::stable_sort(others, {}, [&](std::size_t other) { return distances[other]; });
    const auto nearest = others | std::views::take(6);
    double closeness = 0;
    for (const std::size_t other : nearest) closeness += 1 / distances[other];
    const auto weight = [&](std::size_t other) {
      return other == excluded ? 0 : (1 / distances[other] / closeness) + 0.15;
    };
    double total = 0;
    for (const std::size_t other : nearest) total += weight(other);
    for (const std::size_t other : nearest) shares[other] += weight(other) / total / shuffles;
  }
  return shares;
}

void check_samples(const std::vector<std::string_view>& words, std::optional<std::size_t> excluded) {
  constexpr int sample_count = 100'000;
  const NeighbourTable table(words, excluded);
  std::vector<double> shares(words.size());
  Random random(3);
  for (int trial = 0; trial < sample_count; ++trial) shares[table.sample(0, random)] += 1.0 / sample_count;
  const std::vector<double> expected = compute_expected_shares(words, excluded);
  for (std::size_t word = 0; word < words.size(); ++word) {
    EXPECT_NEAR(shares[word], expected[word], expected[word] == 0 ? 0 : 0.006) << words[word];
  }
}

TEST(NeighbourTable, SamplesTheDefinedDistribution) {
  const std::vector<std::string_view> words{"cart", "card", "care", "cold",    "bold", "boat",
                                            "moat", "malt", "fold", "lantern", "tilt"};
  check_samples(words, {});
  for (std::size_t excluded = 1; excluded < words.size(); ++excluded) check_samples(words, excluded);
  check_samples({"0", "1", "dontcare"}, {});
  check_samples({"area", "arena", "name"}, 2);
}

TEST(NeighbourTable, SamplesUniformlyAmongManyTies) {
  std::vector<std::string> texts{"ab", "abc", "lantern"};
  for (int number = 10; number < 70; ++number) texts.push_back(std::to_string(number));
  check_samples({texts.begin(), texts.end()}, 5);
}

}  // namespace
}  // namespace dialgym::dialogue
