#include "multiwoz/agenda.hpp"

#include <algorithm>

namespace dialgym::multiwoz {
namespace {

// Empty for a slot that has none.
Value get_coreference(const Item& item) {
  switch (item.slot) {
    case Slot::people:
      return literal::the_same;
    case Slot::day:
      return literal::the_same_day;
    case Slot::area:
      return literal::make_phrase(literal::Phrase::same_area, item.domain);
    case Slot::price_range:
      return literal::make_phrase(literal::Phrase::same_price_range, item.domain);
    default:
      return literal::empty;
  }
}

}  // namespace

bool Agenda::is_booking_inform(const Item& item) const {
  return item.intent == Intent::inform &&
         (is_booking_slot(item.domain, item.slot) || (item.slot == Slot::day && !is_strict_));
}

bool Agenda::has_search_inform(Domain domain) const {
  return std::ranges::any_of(items_, [&](const Item& item) {
    return item.domain == domain && item.intent == Intent::inform && !is_booking_inform(item);
  });
}

bool Agenda::has_booking_inform(Domain domain) const {
  return std::ranges::any_of(items_,
                             [&](const Item& item) { return item.domain == domain && is_booking_inform(item); });
}

bool Agenda::has_request(Domain domain) const {
  return std::ranges::any_of(items_,
                             [&](const Item& item) { return item.domain == domain && item.intent == Intent::request; });
}

void Agenda::close() {
  items_.clear();
  items_.push_back({Intent::bye, Domain::general, Slot::none, literal::none});
  push_count_ = 0;
}

void Agenda::insert(const Item& item, Draws& draws) {
  constexpr double coreference_probability = 0.3;
  if (const Value coreference = get_coreference(item); coreference != literal::empty && !is_strict_) {
    for (Item& other : items_) {
      if (other.slot == item.slot && other.value == item.value && draws.draw_chance(coreference_probability)) {
        other.value = coreference;
      }
    }
  }
  items_.push_back(item);
}

void Agenda::push(const Item& item, Draws& draws) {
  remove(item.intent, item.domain, item.slot);
  insert(item, draws);
  ++push_count_;
}

void Agenda::remove(Intent intent, Domain domain, Slot slot) {
  const auto found = std::ranges::find_if(
      items_, [&](const Item& item) { return item.slot == slot && item.domain == domain && item.intent == intent; });
  if (found != items_.end()) items_.erase(found);
}

std::size_t Agenda::draw_reply_limit(Draws& draws) const {
  constexpr std::size_t max_booking_informs = 10;
  const std::size_t initiative = draws.draw_integer(1, 4);
  if (is_booking_inform(items_.back())) return push_count_ == 0 ? max_booking_informs : push_count_;
  const Items pushed = get_items().last(std::min(push_count_, items_.size()));
  const auto is_dontcare = [](const Item& item) { return item.value == literal::dontcare; };
  return std::ranges::all_of(pushed, is_dontcare) ? initiative : push_count_;
}

void Agenda::pop_reply(Draws& draws, UserTurn& reply) {
  const std::size_t limit = draw_reply_limit(draws);
  const Item first = items_.back();
  reply.clear();
  while (reply.size() < limit && !items_.empty() && items_.back().has_same_group(first) &&
         (!is_booking_inform(first) || is_booking_inform(items_.back()))) {
    Item& item = reply.emplace_back(items_.back());
    items_.pop_back();
    if ((item.value == literal::question || item.value == literal::none) && item.slot != Slot::not_book) {
      item.value = literal::empty;
    }
  }
  push_count_ = 0;
}

}  // namespace dialgym::multiwoz
