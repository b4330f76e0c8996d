#include "nn/belief_view.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include <dialgym/beliefs.hpp>

#include "nn/nonzero_indices.hpp"

namespace dialgym::nn {
namespace {

struct KeyedBelief {
  float key, belief;
};

}  // namespace

BeliefView::BeliefView(const Layout& layout, std::size_t top_values, bool with_error_rates) : top_values_(top_values) {
  copied_entries_.assign_range(std::views::iota(0UZ, layout.width));
  for (const Group& group : layout.groups) {
    if (top_values == 0 || group.kind != DG_GROUP_VALUES) continue;
    ranked_groups_.push_back(group);
    std::erase_if(copied_entries_, [&](std::size_t entry) {
      return std::cmp_greater_equal(entry, group.first) && std::cmp_less(entry, group.first + group.count) &&
             std::cmp_not_equal(entry, group.none_entry);
    });
  }
  if (with_error_rates && !ranked_groups_.empty()) error_rates_.resize(layout.width);
}

void BeliefView::estimate_error_rates(std::span<const double> total_mass, std::span<const double> error_mass) {
  constexpr double prior_turns = 4;  // Shrinks a rare value's error rate toward the slot's mean.
  for (const Group& group : ranked_groups_) {
    const auto pairs = std::views::zip(group.of(total_mass), group.of(error_mass));
    double rate_sum = 0.5;
    double count = 1;
    for (const auto [total, errors] : pairs) {
      rate_sum += total > 0 ? errors / total : 0;
      count += total > 0 ? 1 : 0;
    }
    for (const auto [error_rate, pair] : std::views::zip(group.of(error_rates()), pairs)) {
      const auto [total, errors] = pair;
      error_rate = static_cast<float>((errors + (prior_turns * rate_sum / count)) / (total + prior_turns));
    }
  }
}

void BeliefView::write(std::span<const float> belief, std::span<const float> sort_keys, std::span<float> view) const {
  float* output = view.data();
  for (const std::size_t entry : copied_entries_) *output++ = belief[entry];
  for (const Group& group : ranked_groups_) {
    std::array<KeyedBelief, max_top_values> storage{};
    const std::span ranking = std::span(storage).first(top_values_);
    float other_beliefs = 0;
    float error_rate = 0;
    const auto rank_entry = [&](std::size_t entry) {
      if (std::cmp_equal(entry, group.none_entry)) return;
      const KeyedBelief item{sort_keys[entry], belief[entry]};
      if (!error_rates_.empty()) error_rate += item.key * error_rates_[entry];
      other_beliefs += insert_ranked(ranking, item, &KeyedBelief::key).belief;
    };
    const auto first = static_cast<std::size_t>(group.first);
    visit_nonzero_indices(first, first + static_cast<std::size_t>(group.count), rank_entry, sort_keys.data(),
                          belief.data());
    for (const KeyedBelief& item : ranking) *output++ = item.belief;
    *output++ = other_beliefs;
    if (!error_rates_.empty()) *output++ = error_rate;
  }
}

}  // namespace dialgym::nn
