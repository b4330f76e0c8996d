// Sentence BLEU (Papineni et al. 2002) against many references at once. An order with no match counts 0.1 of one,
// which is smoothing method 1 of Chen and Cherry 2014.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <span>
#include <unordered_map>
#include <vector>

#include "random.hpp"
#include "sequence.hpp"

namespace dialgym {

class Bleu {
 public:
  static constexpr std::size_t orders = 4;
  using Scores = std::array<double, orders>;  // BLEU-1 to BLEU-4.

  explicit Bleu(std::span<const Sequence> references) {
    for (const Sequence& reference : references) {
      ++lengths_[reference.size()];
      for (std::size_t order = 1; order <= orders; ++order) {
        count_grams(reference, order, [&](const Gram& gram, std::size_t count) {
          auto& [most, second] = counts_[gram];
          second = std::max(second, std::min(most, count));
          most = std::max(most, count);
        });
      }
    }
  }

  Scores of(std::span<const Token> sequence) const { return score(sequence, false); }
  // Of one of the references against the others: its self-BLEU.
  Scores of_reference(std::span<const Token> reference) const { return score(reference, true); }

 private:
  using Gram = std::array<Token, orders>;  // Filled up with DG_NONE.
  struct Hash {
    std::size_t operator()(const Gram& gram) const {
      std::uint64_t sum = 0;
      for (const Token token : gram) sum = (sum * 1'000'003) + static_cast<std::uint64_t>(token);
      return Random(sum)();
    }
  };
  // A gram's two highest counts in any one reference.
  struct Counts {
    std::size_t most = 0, second = 0;
  };

  template <class Visit>
  static void count_grams(std::span<const Token> sequence, std::size_t order, const Visit& visit) {
    std::vector<Gram> grams;
    for (std::size_t first = 0; first + order <= sequence.size(); ++first) {
      grams.emplace_back().fill(DG_NONE);
      std::ranges::copy(sequence.subspan(first, order), grams.back().begin());
    }
    std::ranges::sort(grams);
    for (const auto same : grams | std::views::chunk_by(std::equal_to{})) visit(same.front(), same.size());
  }

  // Against the reference of the nearest length, and the shorter of two.
  double brevity_penalty(std::size_t length, bool is_reference) const {
    const auto own = static_cast<double>(length);
    double nearest = INFINITY;
    for (const auto& [other, count] : lengths_) {
      if (is_reference && other == length && count == 1) continue;
      if (std::abs(static_cast<double>(other) - own) < std::abs(nearest - own)) nearest = static_cast<double>(other);
    }
    return std::exp(std::min(0.0, 1 - (nearest / own)));
  }

  Scores score(std::span<const Token> sequence, bool is_reference) const {
    Scores scores{};
    const double penalty = brevity_penalty(sequence.size(), is_reference);
    double logarithms = 0;
    for (std::size_t order = 1; order <= orders; ++order) {
      std::size_t matches = 0;
      std::size_t total = 0;
      count_grams(sequence, order, [&](const Gram& gram, std::size_t count) {
        total += count;
        const auto found = counts_.find(gram);
        if (found == counts_.end()) return;
        const auto [most, second] = found->second;
        matches += std::min(count, is_reference && count == most ? second : most);
      });
      if (order == 1 && matches == 0) break;
      logarithms += std::log(std::max(0.1, static_cast<double>(matches)) / std::max(1.0, static_cast<double>(total)));
      scores[order - 1] = penalty * std::exp(logarithms / static_cast<double>(order));
    }
    return scores;
  }

  std::unordered_map<Gram, Counts, Hash> counts_;
  std::map<std::size_t, std::size_t> lengths_;  // How many references have each.
};

}  // namespace dialgym
