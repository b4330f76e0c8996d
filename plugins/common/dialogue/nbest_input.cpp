#include "dialogue/nbest_input.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <utility>

#include <dialgym/error.hpp>

#include "dialogue/act_text.hpp"

namespace dialgym::dialogue {
namespace {

constexpr std::size_t max_hypotheses = 100;
// The trackers' time is quadratic in the items of an act.
constexpr std::size_t max_live_items = 2 * max_slots;
// Scores whose sum is this close to 1 are not changed.
constexpr double score_epsilon = 1e-9;

void validate_scores(std::span<const dg_hypothesis> nbest) {
  for (const auto [text, score] : nbest) {
    if (std::isfinite(score) && score >= 0) continue;
    throw BadInput("the score of '{}' is {}; expected a finite number of at least 0, such as a probability",
                   truncate_text(text), score);
  }
}

// Equal for acts that differ only in the order of their slots. The order within one slot or a deny has a meaning.
std::vector<std::uint32_t> make_merge_key(Act act) {
  if (act.type != ActType::deny && act.items.size() > 1) std::ranges::stable_sort(act.items, {}, &Item::slot);
  std::vector<std::uint32_t> key{std::to_underlying(act.type)};
  for (const Item item : act.items) key.push_back(std::bit_cast<std::uint32_t>(item));
  return key;
}

class LiveNBestParser {
 public:
  struct IgnoredPart {
    std::size_t hypothesis_index;
    std::string text, reason;
  };

  LiveNBestParser(const UserActParser& parse_user_act, const Vocabulary& vocabulary)
      : parse_user_act_(parse_user_act), vocabulary_(vocabulary) {}

  // Empty if nothing of the hypothesis is usable.
  std::optional<Act> parse_hypothesis(std::size_t index, std::string_view text) {
    try {
      return parse_usable_act(text);
    } catch (const BadInput& act_error) {
      try {
        return parse_usable_items(index, text, act_error);
      } catch (const BadInput& error) {
        ignore_part(index, text, error.what());
        return std::nullopt;
      }
    }
  }

  void ignore_part(std::size_t index, std::string_view text, std::string reason) {
    ignored_parts_.push_back({index, std::string(text), std::move(reason)});
  }
  std::vector<IgnoredPart>& ignored_parts() { return ignored_parts_; }

 private:
  static void validate_form(ActType type, std::size_t item_count) {
    if (std::to_underlying(type) >= user_type_count) {
      throw BadInput("{} is an act type of the system, not of the user", get_type_name(type));
    }
    if (item_count > max_live_items)
      throw BadInput("the act has {} items; the limit is {}", item_count, max_live_items);
  }

  Act parse_usable_act(std::string_view text) const {
    Act act = parse_user_act_(text);
    validate_form(act.type, act.items.size());
    for (const Item item : act.items) {
      if (item.value != unknown_value) continue;
      throw BadInput("the slot {} can only be requested, and takes no value", get_slot_text(item, vocabulary_));
    }
    return act;
  }

  std::optional<Act> parse_usable_items(std::size_t index, std::string_view text, const BadInput& act_error) {
    using enum ActType;
    const ActText parts = split_act(text, vocabulary_);
    validate_form(parts.type, parts.items.size());
    Act act{parts.type};
    for (const std::string_view& item : parts.items) {
      // The first item of a deny is what the user denies, and the others are informed.
      const bool is_denied = parts.type == deny && &item == &parts.items.front();
      const ActType type = parts.type == deny && !is_denied ? inform : parts.type;
      if (parts.items.size() == 1) {  // Its error is the act's.
        ignore_part(index, item, act_error.what());
        break;
      }
      try {
        const Act single = parse_usable_act(format_text("{}({})", get_type_name(type), item));
        for (const Item parsed : single.items) act.items.push_back(parsed);
      } catch (const BadInput& error) {
        ignore_part(index, item, error.what());
        if (is_denied) act.type = inform;
      }
    }
    const bool needs_items = std::ranges::contains(std::array{inform, request, confirm, deny}, act.type);
    return needs_items && act.items.empty() ? std::nullopt : std::optional(std::move(act));
  }

  const UserActParser& parse_user_act_;
  const Vocabulary& vocabulary_;
  std::vector<IgnoredPart> ignored_parts_;
};

// The scores, divided by their sum if that is above 1.
std::vector<double> normalize_scores(std::span<const dg_hypothesis> nbest) {
  std::vector<double> scores(std::from_range, nbest | std::views::transform(&dg_hypothesis::score));
  const auto total = std::ranges::fold_left(scores, 0.0L, std::plus());  // A sum of doubles could overflow.
  if (total > 1 + score_epsilon) {
    for (double& score : scores) score = static_cast<double>(score / total);
  }
  return scores;
}

struct MergedHypothesis {
  Hypothesis hypothesis;
  std::vector<std::size_t> source_indexes;
};

// Keeps the `max_hypotheses` with the highest scores, in their order.
void drop_lowest_scores(std::vector<MergedHypothesis>& merged, std::span<const dg_hypothesis> nbest,
                        LiveNBestParser& parser) {
  if (merged.size() <= max_hypotheses) return;
  std::ranges::stable_sort(merged, std::greater(),
                           [](const MergedHypothesis& entry) { return entry.hypothesis.score; });
  const std::string reason = format_text("only the {} hypotheses with the highest scores are tracked", max_hypotheses);
  for (const MergedHypothesis& entry : merged | std::views::drop(max_hypotheses)) {
    for (const std::size_t index : entry.source_indexes) parser.ignore_part(index, nbest[index].act, reason);
  }
  merged.resize(max_hypotheses);
  std::ranges::stable_sort(merged, {}, [](const MergedHypothesis& entry) { return entry.source_indexes.front(); });
}

}  // namespace

std::vector<Hypothesis> parse_recorded_nbest(std::span<const dg_hypothesis> nbest,
                                             const UserActParser& parse_user_act) {
  constexpr double max_excess = 0.01;  // Rounded scores may sum to more than 1.
  if (nbest.size() > max_hypotheses) {
    throw BadInput("an n-best list has {} hypotheses; the limit is {}", nbest.size(), max_hypotheses);
  }
  validate_scores(nbest);
  std::vector<Hypothesis> hypotheses;
  hypotheses.reserve(nbest.size() + 1);
  double total = 0;
  for (const auto [text, score] : nbest) {
    hypotheses.push_back({parse_user_act(text), score});
    total += score;
  }
  if (total > 1 + max_excess) throw BadInput("the scores of an n-best list sum to {}; expected at most 1", total);
  if (total < 1 - score_epsilon) hypotheses.push_back({Act{}, 1 - total});
  if (total > 1 + score_epsilon) {
    for (Hypothesis& hypothesis : hypotheses) hypothesis.score /= total;
  }
  return hypotheses;
}

std::vector<Hypothesis> parse_live_nbest(std::span<const dg_hypothesis> nbest, const UserActParser& parse_user_act,
                                         const Vocabulary& vocabulary, bool require_usable, dg_ignored_sink ignored) {
  validate_scores(nbest);
  const std::vector<double> scores = normalize_scores(nbest);
  LiveNBestParser parser(parse_user_act, vocabulary);
  std::vector<MergedHypothesis> merged;
  std::map<std::vector<std::uint32_t>, std::size_t> merged_indexes;
  for (std::size_t index = 0; index < nbest.size(); ++index) {
    const std::optional<Act> act = parser.parse_hypothesis(index, nbest[index].act);
    if (!act) continue;
    const auto [entry, is_new] = merged_indexes.try_emplace(make_merge_key(*act), merged.size());
    if (is_new) merged.push_back({{*act, 0}, {}});
    merged[entry->second].hypothesis.score += scores[index];
    merged[entry->second].source_indexes.push_back(index);
  }
  drop_lowest_scores(merged, nbest, parser);

  auto& parts = parser.ignored_parts();
  if (require_usable && merged.empty() && !parts.empty()) throw BadInput("{}", parts.front().reason);
  std::ranges::stable_sort(parts, {}, &LiveNBestParser::IgnoredPart::hypothesis_index);
  for (const auto& [index, text, reason] : parts) ignored.add(ignored.context, index, text.c_str(), reason.c_str());

  std::vector<Hypothesis> hypotheses;
  hypotheses.reserve(merged.size() + 1);
  double remainder = 1;
  for (MergedHypothesis& entry : merged) remainder -= hypotheses.emplace_back(std::move(entry.hypothesis)).score;
  if (remainder > score_epsilon) {
    const auto null = std::ranges::find(hypotheses, Act{}, &Hypothesis::act);
    (null == hypotheses.end() ? hypotheses.emplace_back(Act{}, 0) : *null).score += remainder;
  }
  return hypotheses;
}

}  // namespace dialgym::dialogue
