// The simulated user's patience in the hard settings.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include <boost/container/static_vector.hpp>
#include <dialgym/random.hpp>

#include "travel/ontology.hpp"

namespace dialgym::travel::hard {

class Patience {
 public:
  explicit Patience(int initial) : initial_(initial), remaining_(initial) {}

  void reset() {
    remaining_ = initial_;
    stated_slots_ = 0;
    act_hashes_.clear();
  }

  // A correction costs 1, and so does a repetition. At most max_exchanges calls per dialogue.
  void update(const Act& system, const Act& response) {
    const bool is_question = system.type == ActType::request || system.type == ActType::confirm;
    const bool is_repetition = is_question ? record_question(system.items.front().slot) : record_act(system);
    remaining_ -= (response.type == ActType::negate ? 1 : 0) + (is_repetition ? 1 : 0);
    record_user_act(response);
  }

  void record_user_act(const Act& act) {
    for (const Item item : act.items) stated_slots_ |= slot_bit(item.slot);
  }

  // The user's values of these slots have changed, so it may be asked for them again.
  void forget_slots(SlotSet slots) { stated_slots_ &= ~slots; }

  bool is_exhausted() const { return remaining_ <= 0; }

 private:
  // Returns whether the user has already given the slot's value.
  bool record_question(SlotId slot) {
    return contains_slot(std::exchange(stated_slots_, stated_slots_ | slot_bit(slot)), slot);
  }

  // Returns whether the system has made the act before.
  bool record_act(const Act& act) {
    act_hashes_.push_back(hash_act(act));
    return std::ranges::count(act_hashes_, act_hashes_.back()) > 1;
  }

  // Independent of the order of the items, and of what an offer adds to its row and party.
  static std::uint64_t hash_act(const Act& act) {
    std::uint64_t hash = std::to_underlying(act.type);
    for (std::size_t index = 0; index < (act.type == offer_act ? 2 : act.items.size()); ++index) {
      hash += derive_seed(1, std::bit_cast<std::uint32_t>(act.items[index]));
    }
    return hash;
  }

  int initial_, remaining_;
  SlotSet stated_slots_ = 0;
  boost::container::static_vector<std::uint64_t, max_exchanges> act_hashes_;
};

}  // namespace dialgym::travel::hard
