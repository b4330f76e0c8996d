// Samples a confusion of a word from its six nearest neighbours by edit distance.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include <dialgym/random.hpp>

namespace dialgym::dialogue {

inline constexpr std::size_t max_word_bytes = 128;

// The edit distance from one word, of 1 to max_word_bytes bytes, to any other (Myers 1999).
class EditDistance {
 public:
  explicit EditDistance(std::string_view word);
  std::size_t compute_distance(std::string_view other) const;

 private:
  std::array<__uint128_t, 256> positions_{};
  std::size_t length_;
};

// Neighbourhoods are computed lazily, since computing all is quadratic in the number of words. Ties for the last ranks
// are broken anew for each sample. Thread-safe.
class NeighbourTable {
 public:
  // Needs two distinct words besides `excluded`, which is ranked as a neighbour but never sampled. The strings must
  // outlive the table.
  explicit NeighbourTable(std::vector<std::string_view> words = {}, std::optional<std::size_t> excluded = {});

  std::size_t sample(std::size_t word, Random& random) const;

 private:
  static constexpr std::size_t neighbour_count = 6;

  struct Neighbourhood {
    std::atomic<bool> ready;
    std::once_flag once;
    std::array<std::uint16_t, neighbour_count> closer;  // The words nearer than the last rank.
    std::array<double, neighbour_count> bounds;  // Their cumulative probabilities; the tied words share the rest.
    std::uint16_t closer_count, tied_count, tied_distance;
    std::array<std::uint16_t, 48> tied;  // The first words at the last rank's distance.
  };

  void initialize_neighbourhood(std::size_t word) const;
  void compute_neighbourhood(std::size_t word, Neighbourhood& neighbourhood) const;
  std::size_t sample_tied_by_rejection(std::size_t word, std::size_t distance, Random& random) const;

  std::vector<std::string_view> words_;
  std::optional<std::size_t> excluded_;
  mutable std::vector<Neighbourhood> neighbourhoods_;
};

}  // namespace dialgym::dialogue
