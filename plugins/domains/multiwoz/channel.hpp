// The user's turns through the shared error channel, and a belief over each slot's values.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "dialogue/error_channel.hpp"
#include "multiwoz/tracker.hpp"

namespace dialgym::multiwoz {

struct ChannelSlot {
  Slot slot;
  // By the channel's index: dontcare, then all that the user can say. Empty unless it is a belief slot.
  std::vector<StoredValue> values{};
  // Of its distribution in the belief vector, which has "not mentioned" and then `values`.
  std::size_t first_entry = 0;

  std::optional<std::size_t> find_value(Value folded_value) const;
  template <class Float>
  std::span<Float> get_distribution(std::span<Float> beliefs) const {
    return beliefs.subspan(first_entry, values.size() + 1);
  }
};

// Each domain has a channel of its own, so the domain of a turn is always heard. Not copyable.
class Channel {
 public:
  // Keeps a reference to `model`.
  Channel(const Model& model, double error_rate);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  std::size_t get_belief_width() const { return belief_width_; }
  // By the channel's slot id. The belief slots come first.
  std::span<const ChannelSlot> get_slots(Domain domain) const { return domains_[domain].slots; }
  std::span<const ChannelSlot> get_belief_slots(Domain domain) const {
    return get_slots(domain).first(schemas[domain].belief_slots.size());
  }

  // Leaves out the items that the belief has no entry for. `user_turn` is not bye.
  dialogue::Act convert_turn(Items user_turn) const;
  void transmit(Items user_turn, dialogue::NBest& nbest, Random& random) const;

  void reset_beliefs(std::span<float> beliefs) const;
  // Updates `beliefs` by the focus rule, and then `tracker`.
  void track_hypotheses(Domain domain, std::span<const dialogue::Hypothesis> nbest, std::span<float> beliefs,
                        Tracker& tracker) const;
  // Gives `tracker` the most probable value of each of the domain's slots.
  void summarize_beliefs(Domain domain, std::span<const float> beliefs, Tracker& tracker) const;

 private:
  struct DomainChannel {
    std::vector<ChannelSlot> slots;
    dialogue::Vocabulary vocabulary;
    std::optional<dialogue::ErrorChannel> errors;
  };

  std::vector<StoredValue> list_values(Domain domain, Slot slot) const;

  const Model& model_;
  PerDomain<DomainChannel> domains_;
  std::size_t belief_width_ = 0;
};

}  // namespace dialgym::multiwoz
