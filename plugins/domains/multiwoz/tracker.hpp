// The system's state: ConvLab-3's rule tracker, with its state vector and action mask.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "multiwoz/model.hpp"

namespace dialgym::multiwoz {

// The first entry of each part of the state vector.
inline constexpr std::size_t first_system_entry = user_tuple_count;
inline constexpr std::size_t first_belief_entry = first_system_entry + system_tuple_count;
inline constexpr std::size_t first_booked_entry = first_belief_entry + 31;
inline constexpr std::size_t first_match_entry = first_booked_entry + 6;
inline constexpr std::size_t match_bin_count = 6;
inline constexpr std::size_t state_width = first_match_entry + (6 * match_bin_count) + 1;

// The order of the booked flags and of the match counts.
inline constexpr std::array database_order{Domain::restaurant, Domain::hotel,    Domain::attraction,
                                           Domain::train,      Domain::hospital, Domain::police};

// The result of a domain's belief query.
struct Matches {
  std::size_t count = 0;
  std::array<RowIndex, max_rank> rows{};
};

class Tracker {
 public:
  // The state before any turn. Keeps a pointer to `model`.
  explicit Tracker(const Model& model);

  void track_system_turn(Items turn);
  // For a turn that was heard without errors.
  void track_user_turn(Items turn);

  // For a tracker of probabilities. Call update_matches after the domain's slots are set.
  void set_slot(Domain domain, Slot slot, StoredValue value, float probability);
  void update_matches(Domain domain);
  void set_user_domain(Domain domain) { user_domain_ = domain; }
  std::span<float> get_user_entries() { return std::span(state_).first(user_tuple_count); }

  // Empty if the user has not informed the slot.
  Value get_value(Domain domain, Slot slot) const { return belief_[domain][slot]; }
  float get_probability(Domain domain, Slot slot) const { return state_[entries_[domain][slot]]; }
  // The probability that the user's last turn had this item.
  float get_user_probability(Intent intent, Domain domain, Slot slot) const;
  // The search slots that have a value, in the order of the belief.
  ConstraintList get_constraints(Domain domain) const;
  const Matches& get_matches(Domain domain) const { return matches_[domain]; }
  bool is_booked(Domain domain) const { return is_booked_[domain]; }
  Domain get_user_domain() const { return user_domain_; }

  // The state vector's entry of a belief slot; 0 for any other slot.
  std::size_t get_entry(Domain domain, Slot slot) const { return entries_[domain][slot]; }
  std::span<const float, state_width> get_state() const { return state_; }
  std::span<const std::uint8_t, system_tuple_count> get_mask() const { return mask_; }

 private:
  bool is_allowed(const Tuple& tuple) const;

  const Model* model_;
  PerDomain<PerSlot<StoredValue>> belief_;
  PerDomain<PerSlot<std::uint16_t>> entries_;
  PerDomain<std::pair<std::uint8_t, std::uint8_t>> tuple_ranges_;  // The first index and the end.
  PerDomain<Matches> matches_;
  PerDomain<bool> is_booked_;
  Domain user_domain_ = Domain::general;
  std::array<float, state_width> state_{};
  std::array<std::uint8_t, system_tuple_count> mask_{};
};

}  // namespace dialgym::multiwoz
