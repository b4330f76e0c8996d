#include "slot_view.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <string>
#include <utility>

#include <dialgym/beliefs.hpp>

namespace dialgym::slot_shared {
namespace {

constexpr std::size_t top_k = 3;

std::size_t get_segment_width(const Group& group) {
  return group.kind == DG_GROUP_VALUES ? top_k + 2 : static_cast<std::size_t>(group.count);
}

template <class T>
std::size_t find_or_append(std::vector<T>& items, const T& item) {
  if (!std::ranges::contains(items, item)) items.push_back(item);
  return static_cast<std::size_t>(std::ranges::find(items, item) - items.begin());
}

// The top-k beliefs are comparable between slots, unlike the values' identities.
void write_top_beliefs(const Group& group, std::span<const float> features, std::span<float> out) {
  const auto get_belief = [&](std::int32_t entry) { return entry == DG_NONE ? 0 : features[entry]; };
  top_beliefs(group, features, out.first(top_k));
  out[top_k] = get_belief(group.none_entry);
  out[top_k + 1] = get_belief(group.dontcare_entry);
}

}  // namespace

SlotView::SlotView(const TaskSpec& task, const Layout& features, bool share) {
  // A slot without features of its own is indistinguishable from another, so its actions count as general.
  const auto is_shared = [&](const Action& action) {
    return share && action.slot != DG_NONE && std::ranges::contains(features.groups, action.slot, &Group::slot);
  };
  // A slot may have several actions of one kind, which are distinguished by their order.
  using Role = std::pair<std::string, std::ptrdiff_t>;
  const auto get_role = [&](const Action& action) {
    const auto has_same_slot_and_kind = [&](const Action& other) {
      return other.slot == action.slot && other.kind == action.kind;
    };
    return Role(action.kind, std::count_if(task.actions.data(), &action, has_same_slot_and_kind));
  };
  std::vector<std::int32_t> slots;
  std::vector<Role> roles;
  for (const Action& action : task.actions | std::views::filter(is_shared)) {
    find_or_append(slots, action.slot);
    find_or_append(roles, get_role(action));
  }
  slot_count_ = slots.size();
  shape_.slot_actions = roles.size();
  shape_.general_actions = static_cast<std::size_t>(std::ranges::count_if(task.actions, std::not_fn(is_shared)));
  for (std::size_t general = 0; const Action& action : task.actions) {
    action_indices_.push_back(is_shared(action) ? shape_.actions(find_or_append(slots, action.slot)) +
                                                      find_or_append(roles, get_role(action))
                                                : general++);
  }

  // The general inputs begin with the mask of the general actions.
  shape_.general_width = shape_.general_actions;
  std::vector<std::size_t> slot_widths(slot_count_);
  std::vector<Group> groups = features.groups;
  if (groups.empty()) groups.push_back({.count = static_cast<std::int32_t>(features.width)});
  for (const Group& group : groups) {
    std::size_t& width = std::ranges::contains(slots, group.slot) ? slot_widths[find_or_append(slots, group.slot)]
                                                                  : shape_.general_width;
    segments_.push_back({group, width, get_segment_width(group)});
    width += segments_.back().width;
  }
  if (slot_count_ > 0) shape_.slot_width = std::ranges::max(slot_widths);
  for (Segment& segment : segments_) {
    if (std::ranges::contains(slots, segment.group.slot))
      segment.offset += shape_.inputs(find_or_append(slots, segment.group.slot));
  }
}

State SlotView::write_state(std::span<const float> features, std::span<const std::uint8_t> mask,
                            std::span<float> buffer) const {
  std::ranges::fill(buffer, 0.0F);
  for (const auto [action_index, allowed] : std::views::zip(action_indices_, mask)) {
    if (is_general_action(action_index)) buffer[action_index] = allowed;
    buffer[shape_.inputs(slot_count_) + action_index] = allowed;
  }
  for (const auto& [group, offset, width] : segments_) {
    if (group.kind == DG_GROUP_VALUES) {
      write_top_beliefs(group, features, buffer.subspan(offset, width));
    } else {
      std::ranges::copy(group.of(features).first(width), buffer.subspan(offset).begin());
    }
  }
  return {buffer.data(), slot_count_};
}

}  // namespace dialgym::slot_shared
