#include "slot_filling/layout.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "dialogue/probabilities.hpp"

namespace dialgym::slot_filling {
namespace {

constexpr std::size_t search_depths = 5;
constexpr std::size_t feature_count = 2 + (5 * search_depths);
constexpr std::array<std::string_view, 10> kind_names{
    "request", "confirm", "select",  "inform", "inform_byname", "inform_alternatives",
    "bye",     "repeat",  "reqmore", "restart"};

std::string make_label(std::string_view group, std::string_view entry) {
  return std::string(group).append("=").append(entry);
}

Strings make_labels(std::string_view group, const auto& entries, auto get_name) {
  Strings all;
  for (const auto& entry : entries) all.push_back(make_label(group, get_name(entry)));
  return all;
}

}  // namespace

TaskLayout::TaskLayout(const Domain& domain) : domain_(domain) {
  for (const SlotId slot : domain.belief_order) {
    const SlotVocabulary& values = domain.vocabulary.slots[slot];
    Strings entries;
    for (Value value = 1; values.is_tracked(value); ++value) {
      entries.push_back(make_label(values.name(), values.text(value)));
    }
    entries.push_back(make_label(values.name(), "**NONE**"));
    entries.push_back(make_label(values.name(), "dontcare"));
    Group& group = observation_.add(values.name(), DG_GROUP_VALUES, entries);
    group.slot = slot;
    group.none_entry = group.first + group.count - 2;
    group.dontcare_entry = group.none_entry + 1;
    blocks_[slot] = {group.first, group.none_entry};
  }

  methods_ = observation_.width;
  Group& methods = observation_.add(
      "method", DG_GROUP_CATEGORIES,
      make_labels("method", domain.methods, [](Method entry) { return method_names[std::to_underlying(entry)]; }));
  if (const auto none = std::ranges::find(domain.methods, Method::none); none != domain.methods.end()) {
    methods.none_entry = methods.first + static_cast<std::int32_t>(none - domain.methods.begin());
  }
  observation_.add("discourseAct", DG_GROUP_SUBSET,
                   make_labels("discourseAct", domain.discourse_acts,
                               [](Discourse entry) { return discourse_names[std::to_underlying(entry)]; }));
  observation_.add(
      "requested", DG_GROUP_PROBABILITIES,
      make_labels("requested", domain.vocabulary.slots, [](const SlotVocabulary& slot) { return slot.name(); }));
  observation_.add("flags", DG_GROUP_PROBABILITIES, {"lastActionInformNone", "offerHappened"});
  Strings flags;
  for (std::size_t depth = 1; depth <= search_depths; ++depth) {
    for (const char* count : {"0", "1", "2-4", "5+"}) {
      flags.push_back(make_label("matches@" + std::to_string(depth), count));
    }
    flags.push_back("discriminable@" + std::to_string(depth));
  }
  observation_.add("database", DG_GROUP_PROBABILITIES, flags);

  for (const SlotId slot : domain.constraint_slots) {
    for (const ActionKind kind : {ActionKind::request, ActionKind::confirm, ActionKind::select}) {
      actions_.push_back({kind, slot});
    }
  }
  for (std::size_t kind = std::to_underlying(ActionKind::inform); kind < kind_names.size(); ++kind) {
    actions_.push_back({static_cast<ActionKind>(kind)});
  }
}

std::int32_t TaskLayout::find_entry(Item item) const {
  const bool tracked = item.slot < max_slots && domain_.vocabulary.slots[item.slot].is_tracked(item.value);
  return tracked ? blocks_[item.slot].find_entry(item.value) : DG_NONE;
}

void TaskLayout::write_observation(const Tracker& tracker, std::span<float> observation) const {
  std::ranges::fill(observation, 0.0F);
  float* out = observation.data();
  for (const SlotId slot : domain_.belief_order) {
    out[blocks_[slot].none_entry] = static_cast<float>(tracker.slot(slot).unmentioned());
  }
  for (const Tracker::Entry& entry : tracker.entries()) {
    out[blocks_[entry.slot].find_entry(entry.value)] = static_cast<float>(entry.probability);
  }

  out += methods_;
  for (const Method method : domain_.methods) *out++ = static_cast<float>(tracker.method(method));
  for (const Discourse act : domain_.discourse_acts) *out++ = static_cast<float>(tracker.discourse(act));
  for (const double probability : tracker.requested()) *out++ = static_cast<float>(probability);
  write_features(tracker, observation);
}

void TaskLayout::read_belief(std::span<float> observation, Tracker& tracker) const {
  for (const SlotId slot : domain_.belief_order) {
    const std::size_t listed_count = domain_.vocabulary.slots[slot].listed_count();
    const std::span<float> block = observation.subspan(static_cast<std::size_t>(blocks_[slot].first), listed_count + 2);
    normalize_distribution(block, listed_count);
    tracker.set_slot(slot, block.first(listed_count), block[listed_count], block.back());
  }

  const std::span<float> methods = observation.subspan(methods_, domain_.methods.size());
  const std::span<float> discourse(methods.end(), domain_.discourse_acts.size());
  const std::span<float> requested(discourse.end(), domain_.vocabulary.slots.size());
  const auto none_index = std::ranges::find(domain_.methods, Method::none) - domain_.methods.begin();
  normalize_distribution(methods, static_cast<std::size_t>(none_index));
  normalize_subset(discourse);
  clamp_probabilities(requested);
  for (std::size_t index = 0; const Method method : domain_.methods) tracker.set_method(method, methods[index++]);
  for (std::size_t index = 0; const Discourse act : domain_.discourse_acts)
    tracker.set_discourse(act, discourse[index++]);
  for (SlotId slot = 0; const float probability : requested) tracker.set_requested(slot++, probability);
}

void TaskLayout::write_features(const Tracker& tracker, std::span<float> observation) const {
  // The flags of a search's result, by its count up to 5. `discriminable` follows them.
  static constexpr std::array<std::array<float, 4>, 6> count_flags{
      {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 1, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  static constexpr std::array<float, 2> flag_values{0, 1};
  float* out = observation.last<feature_count>().data();
  *out++ = flag_values[tracker.informed_none() ? 1 : 0];
  *out++ = flag_values[tracker.offer_happened() ? 1 : 0];
  for (std::size_t depth = 1; depth <= search_depths; ++depth, out += 5) {
    const auto [count, discriminable] = tracker.search().result(depth);
    std::ranges::copy(count_flags[std::min<std::size_t>(count, 5)], out);
    out[4] = flag_values[discriminable ? 1 : 0];
  }
}

std::int32_t TaskLayout::get_action_index(SummaryAction action) const {
  const auto found = std::ranges::find_if(
      actions_, [&](SummaryAction other) { return other.kind == action.kind && other.slot == action.slot; });
  return static_cast<std::int32_t>(found - actions_.begin());
}

Action TaskLayout::describe_action(SummaryAction action) const {
  const std::string kind(kind_names[std::to_underlying(action.kind)]);
  if (action.slot == no_slot) return {kind, kind};
  return {kind + "_" + domain_.vocabulary.slots[action.slot].name(), kind, action.slot};
}

}  // namespace dialgym::slot_filling
