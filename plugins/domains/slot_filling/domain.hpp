// A validated ontology and database, with precomputed lookup tables.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dialogue/vocabulary.hpp"
#include "slot_filling/database.hpp"
#include "slot_filling/domain_data.hpp"

namespace dialgym::slot_filling {

inline constexpr int max_turns = 25;
// The slots that an offer, an answer or an exhausted list may state, besides the name.
inline constexpr std::size_t max_inform_slots = 5;

// In order of priority in ties.
enum class Method : std::uint8_t { none, byname, byalternatives, finished, byconstraints, restart };
enum class Discourse : std::uint8_t { ack, hello, none, repeat, silence, thankyou, bye };

inline constexpr std::array<std::string_view, 6> method_names{"none",     "byname",        "byalternatives",
                                                              "finished", "byconstraints", "restart"};
inline constexpr std::array<std::string_view, 6> discourse_names{"ack",    "hello",   "none",
                                                                 "repeat", "silence", "thankyou"};

struct SlotMetadata {
  Value not_available = no_value;
  Value yes = no_value, no = no_value;  // Of a binary slot.
  double acceptance_threshold = 0;      // The belief that a value must exceed.
  // Tie-breaking ranks; the lowest wins. `top_rank` includes "not mentioned", and `ranking_rank` does not.
  std::vector<std::uint16_t> top_rank{}, ranking_rank{};
  std::uint16_t none_rank = 0;
  std::array<Value, 2> ranking_start{};
  std::vector<Value> near_values{};  // Maps each value of the slot `near` to a value of this slot.
};

struct Domain {
  // Throws BadInput if the data is inconsistent or exceeds a limit.
  explicit Domain(const DomainData& data);

  // The iteration order of a Python 2 dictionary into which `slots` were inserted in order.
  Slots sort_in_hash_order(Slots slots) const;
  // These accept type_slot and no_slot.
  bool is_constraint(SlotId slot) const {
    return slot < max_slots && (database.constraint_slots() & slot_bit(slot)) != 0;
  }
  bool is_informable(SlotId slot) const { return slot < max_slots && (informable & slot_bit(slot)) != 0; }

  Vocabulary vocabulary;  // Its slots are the requestable ones, in the file's order.
  Database database;
  std::vector<SlotMetadata> metadata;
  std::vector<std::uint64_t> slot_hashes;
  SlotSet informable = 0;
  SlotId near = no_slot;
  std::array<std::uint8_t, max_slots> belief_indexes{};  // Of each informable slot, in belief_order.
  Slots constraint_slots;                                // In alphabetical order.
  Slots belief_order;                                    // The informable slots, in observation order.
  Slots response_order;                                  // All slots, in the order in which requests are answered.
  std::vector<Value> names_with_rows;
  std::array<Method, 6> methods{};  // In the file's order, as are the discourse acts.
  std::array<Discourse, 6> discourse_acts{};
  bool merges_rows;               // See DomainData.
  std::uint64_t fingerprint = 0;  // A hash of all that dialogues depend on, independent of the file encoding.
};

// What a system act says about venues.
struct VenueMention {
  enum Kind : std::uint8_t { nothing, venue, no_match, exhausted_list };

  VenueMention(const Act& act, SlotId name_slot) {
    if (act.type != ActType::inform) return;
    bool informs_none = false;
    bool lists = false;
    for (const Item item : act.items) {
      if (item.slot != name_slot || !item.has_value()) continue;
      if (item.negated) {
        lists = true;
      } else if (item.value == none) {
        informs_none = true;
      } else {
        name = item.value;
      }
    }
    if (informs_none) {
      kind = lists ? exhausted_list : no_match;
    } else if (name != no_value) {
      kind = venue;
    }
  }

  bool informs_none() const { return kind == no_match || kind == exhausted_list; }

  Kind kind = nothing;
  Value name = no_value;  // Also set in a no-match that answers a request for a name without a row.
};

}  // namespace dialgym::slot_filling
