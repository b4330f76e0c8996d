#include "dialogue/neighbour_table.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace dialgym::dialogue {

EditDistance::EditDistance(std::string_view word) : length_(word.size()) {
  if (word.empty() || word.size() > max_word_bytes) {
    throw std::length_error("EditDistance needs a word of 1 to 128 bytes");
  }
  for (std::size_t index = 0; index < word.size(); ++index) {
    positions_[static_cast<std::uint8_t>(word[index])] |= __uint128_t{1} << index;
  }
}

std::size_t EditDistance::compute_distance(std::string_view other) const {
  // The vertical deltas of a column of the dynamic programming table: +1 and -1.
  __uint128_t positive = ~__uint128_t{0};
  __uint128_t negative = 0;
  const __uint128_t last = __uint128_t{1} << (length_ - 1);
  std::size_t distance = length_;
  for (const char character : other) {
    const __uint128_t equal = positions_[static_cast<std::uint8_t>(character)];
    const __uint128_t diagonal_zero = (((equal & positive) + positive) ^ positive) | equal | negative;
    const __uint128_t row_positive = negative | ~(diagonal_zero | positive);
    const __uint128_t row_negative = diagonal_zero & positive;
    distance += (row_positive & last) != 0 ? 1 : 0;
    distance -= (row_negative & last) != 0 ? 1 : 0;
    const __uint128_t shifted = (row_positive << 1) | 1;
    positive = (row_negative << 1) | ~(diagonal_zero | shifted);
    negative = diagonal_zero & shifted;
  }
  return distance;
}

NeighbourTable::NeighbourTable(std::vector<std::string_view> words, std::optional<std::size_t> excluded)
    : words_(std::move(words)), excluded_(excluded), neighbourhoods_(words_.size()) {}

std::size_t NeighbourTable::sample(std::size_t word, Random& random) const {
  Neighbourhood& neighbourhood = neighbourhoods_[word];
  if (!neighbourhood.ready.load(std::memory_order_acquire)) initialize_neighbourhood(word);
  const double point = random.uniform();
  std::size_t rank = 0;
  for (const double bound : neighbourhood.bounds) rank += point >= bound ? 1 : 0;
  if (rank < neighbourhood.closer_count) return neighbourhood.closer[rank];
  if (neighbourhood.tied_count > neighbourhood.tied.size()) {
    Random escaping_random = random;  // So that a caller can keep `random` in a register.
    const std::size_t sampled = sample_tied_by_rejection(word, neighbourhood.tied_distance, escaping_random);
    random = escaping_random;
    return sampled;
  }
  return neighbourhood.tied[random.below(neighbourhood.tied_count)];
}

[[gnu::noinline]] void NeighbourTable::initialize_neighbourhood(std::size_t word) const {
  Neighbourhood& neighbourhood = neighbourhoods_[word];
  std::call_once(neighbourhood.once, [&] { compute_neighbourhood(word, neighbourhood); });
  neighbourhood.ready.store(true, std::memory_order_release);
}

[[gnu::noinline]] std::size_t NeighbourTable::sample_tied_by_rejection(std::size_t word, std::size_t distance,
                                                                       Random& random) const {
  const EditDistance from(words_[word]);
  while (true) {
    const std::size_t other = random.below(words_.size());
    if (other != excluded_ && from.compute_distance(words_[other]) == distance) return other;
  }
}

void NeighbourTable::compute_neighbourhood(std::size_t word, Neighbourhood& neighbourhood) const {
  const EditDistance from(words_[word]);
  const std::size_t count = std::min(neighbour_count, words_.size() - 1);
  std::array<std::pair<std::size_t, std::size_t>, neighbour_count + 1> nearest;  // Distance and word.
  nearest.fill({SIZE_MAX, 0});
  for (std::size_t other = 0; other < words_.size(); ++other) {
    if (other == word) continue;
    nearest.back() = {from.compute_distance(words_[other]), other};
    for (std::size_t index = neighbour_count; index > 0 && nearest[index] < nearest[index - 1]; --index) {
      std::swap(nearest[index], nearest[index - 1]);
    }
  }

  const std::size_t last = nearest[count - 1].first;
  neighbourhood.tied_distance = static_cast<std::uint16_t>(last);
  bool excluded_is_tied = false;
  for (std::size_t other = 0; other < words_.size(); ++other) {
    if (from.compute_distance(words_[other]) != last) continue;
    if (other == excluded_) {
      excluded_is_tied = true;
    } else if (neighbourhood.tied_count++ < neighbourhood.tied.size()) {
      neighbourhood.tied[neighbourhood.tied_count - 1] = static_cast<std::uint16_t>(other);
    }
  }

  double closeness = 0;
  for (std::size_t rank = 0; rank < count; ++rank) closeness += 1 / static_cast<double>(nearest[rank].first);
  const auto probability = [&](std::size_t distance) {
    constexpr double floor = 0.15;
    return ((1 / static_cast<double>(distance) / closeness) + floor) / (1 + (floor * static_cast<double>(count)));
  };

  // If the excluded word has a rank, its probability is redistributed over the others.
  double scale = 1;
  std::size_t closer = 0;
  for (; nearest[closer].first < last; ++closer) {
    if (nearest[closer].second == excluded_) scale = 1 / (1 - probability(nearest[closer].first));
  }
  if (excluded_is_tied) {
    const double ranked_probability = static_cast<double>(count - closer) / (neighbourhood.tied_count + 1);
    scale = (ranked_probability / (1 - probability(last))) + (1 - ranked_probability);
  }

  neighbourhood.bounds.fill(1);
  double sum = 0;
  for (std::size_t rank = 0; rank < closer; ++rank) {
    if (nearest[rank].second == excluded_) continue;
    sum += scale * probability(nearest[rank].first);
    neighbourhood.closer[neighbourhood.closer_count] = static_cast<std::uint16_t>(nearest[rank].second);
    neighbourhood.bounds[neighbourhood.closer_count++] = sum;
  }
  if (neighbourhood.tied_count == 0) neighbourhood.bounds[neighbourhood.closer_count - 1] = 1;
}

}  // namespace dialgym::dialogue
