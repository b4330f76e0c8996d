// The simulated user's stack of items to say.
#pragma once

#include <cstddef>

#include "multiwoz/draws.hpp"
#include "multiwoz/values.hpp"

namespace dialgym::multiwoz {

// The most that the user says in a turn: one item for each slot.
using UserTurn = StaticVector<Item, slot_count>;

class Agenda {
 public:
  // Under the strict rules no value becomes a coreference, and the train's day is not a booking inform.
  explicit Agenda(bool is_strict) : is_strict_(is_strict) {}

  // Bottom first.
  Items get_items() const { return {items_.data(), items_.size()}; }
  bool has_search_inform(Domain domain) const;
  bool has_booking_inform(Domain domain) const;
  bool has_request(Domain domain) const;

  // Leaves only bye.
  void close();
  void insert(const Item& item, Draws& draws);
  // Also removes the item of the same intent, domain and slot, and counts toward the length of the reply.
  void push(const Item& item, Draws& draws);
  void remove(Intent intent, Domain domain, Slot slot);
  // Replaces `reply` by items from the top, all of one domain and intent.
  void pop_reply(Draws& draws, UserTurn& reply);

 private:
  bool is_booking_inform(const Item& item) const;
  std::size_t draw_reply_limit(Draws& draws) const;

  bool is_strict_;
  std::size_t push_count_ = 0;  // Since the last reply.
  // An inform and a request of each slot of each goal domain, and bye.
  StaticVector<Item, (6 * slot_count) + 1> items_;
};

}  // namespace dialgym::multiwoz
