#include "augmentation.hpp"

#include <algorithm>
#include <cmath>

#include "history/heard_acts.hpp"

namespace dialgym::neural_tracker {
namespace {

float sample_uniform(float low, float high, Random& random) {
  return low + ((high - low) * static_cast<float>(random.uniform()));
}

}  // namespace

ChannelDistortion ChannelDistortion::sample(Random& random) {
  constexpr int unlimited = 1'000;
  return {.exponent = std::exp(sample_uniform(-0.8F, 0.8F, random)),
          .max_length = random.chance(0.3) ? 1 + static_cast<int>(random.below(2)) : unlimited,
          .max_distractor_score = random.chance(0.5) ? 0.45F : 0,
          .min_total_score = random.chance(0.5) ? 0.5F : 1};
}

std::span<const dg_heard_item> ChannelDistortion::apply(std::span<const dg_heard_item> heard,
                                                        std::span<const dg_heard_item> distractors, Random& random,
                                                        std::vector<dg_heard_item>& buffer) const {
  buffer.assign_range(history::get_system_act(heard));
  std::int32_t rank = 0;
  const auto append_list = [&](std::span<const dg_heard_item> list, float total_score) {
    const std::size_t first_item = buffer.size();
    float total_weight = 0;
    for (const history::Act act : history::get_hypotheses(list) | std::views::take(max_length)) {
      const float weight = std::pow(act.front().score, exponent);
      total_weight += weight;
      for (dg_heard_item item : act) {
        item.rank = rank;
        item.score = weight;
        buffer.push_back(item);
      }
      ++rank;
    }
    if (total_weight == 0) return;
    for (dg_heard_item& item : std::span(buffer).subspan(first_item)) item.score *= total_score / total_weight;
  };
  const float total_score = sample_uniform(min_total_score, 1, random);
  const float distractor_share = max_distractor_score * std::pow(sample_uniform(0, 1, random), 2.0F);
  append_list(heard, total_score * (1 - distractor_share));
  if (distractor_share > 0) append_list(distractors, total_score * distractor_share);
  return buffer;
}

}  // namespace dialgym::neural_tracker
