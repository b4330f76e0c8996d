#include "slot_filling/act_rules.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include <dialgym/error.hpp>

#include "dialogue/act_text.hpp"

namespace dialgym::slot_filling {
namespace {

// The items of an inform on slots other than name.
using StatedItems = boost::container::static_vector<Item, max_slots>;

std::span<const Item> to_span(const StatedItems& items) { return {items.data(), items.size()}; }

bool lists_row(const Act& act, Row row, const Domain& domain) {
  const SlotId name = domain.vocabulary.name_slot;
  return std::ranges::contains(act.items, Item(name, domain.database.cell(row, name), true));
}

// The first row that matches `stated` and whose name the act does not list.
std::optional<Row> find_unlisted_match(const Act& act, const StatedItems& stated, const Domain& domain) {
  std::optional<Row> found;
  domain.database.any_match(to_span(stated), [&](Row row) {
    if (!lists_row(act, row, domain)) found = row;
    return found.has_value();
  });
  return found;
}

class ActChecker {
 public:
  ActChecker(const Act& act, const Domain& domain, std::span<const Value> offered)
      : act_(act), domain_(domain), name_(domain.vocabulary.name_slot), offered_(offered) {}

  void check_act() const {
    const auto& items = act_.items;
    switch (act_.type) {
      case ActType::request:
        if (items.size() != 1 || items[0].has_value())
          throw BadInput("expected request(SLOT), with 1 slot and no value");
        return check_constraint_slot(items[0]);
      case ActType::confirm:
        if (items.size() != 1) throw BadInput("expected confirm(SLOT=VALUE), with 1 item");
        return check_constraint(items[0]);
      case ActType::select:
        if (items.size() != 2 || items[0].slot != items[1].slot || items[0] == items[1]) {
          throw BadInput("expected select(SLOT=VALUE,SLOT=VALUE), with 2 different values of the same slot");
        }
        check_constraint(items[0]);
        return check_constraint(items[1]);
      case ActType::inform:
        return check_inform();
      case ActType::reqmore:
      case ActType::bye:
        if (!items.empty()) throw BadInput("{} takes no items", get_type_name(act_.type));
        return;
      default:
        throw BadInput("an agent cannot choose {}; expected request, confirm, select, inform, reqmore or bye",
                       get_type_name(act_.type));
    }
  }

 private:
  std::string format(Item item) const { return truncate_text(format_item(item, domain_.vocabulary)); }
  std::string format_cell(Row row, SlotId slot) const { return format({slot, domain_.database.cell(row, slot)}); }

  void check_constraint_slot(Item item) const {
    if (domain_.is_constraint(item.slot)) return;
    std::string names;
    for (const SlotId slot : domain_.constraint_slots) names += (names.empty() ? "" : ", ") + format(slot);
    throw BadInput("'{}' is not a constraint slot; expected one of {}", format(item.slot), names);
  }

  void check_constraint(Item item) const {
    check_constraint_slot(item);
    if (item.negated || !domain_.vocabulary.slots[item.slot].is_tracked(item.value)) {
      throw BadInput("expected SLOT=VALUE with a value of the ontology or dontcare, not {}", format(item));
    }
  }

  void check_inform() const {
    StatedItems stated;
    SlotSet stated_slots = 0;
    std::size_t none_count = 0, name_count = 0, listed_count = 0;
    for (const Item item : act_.items) {
      if (item.slot >= max_slots) throw BadInput("{} is not of a column of the database", format(item));
      if (!item.has_value() || (item.negated && item.slot != name_)) {
        throw BadInput("expected SLOT=VALUE, not {}", format(item));
      }
      if (item.slot == name_) {
        ++(item.negated ? listed_count : item.value == none ? none_count : name_count);
        continue;
      }
      if ((stated_slots & slot_bit(item.slot)) != 0) throw BadInput("it states {} twice", format(item.slot));
      stated_slots |= slot_bit(item.slot);
      stated.push_back(item);
    }
    if (name_count + none_count == 0) throw BadInput("an inform needs name=NAME or name=none");
    if (name_count > 1 || none_count > 1) {
      throw BadInput("it has {} names; an inform names 1 entity", name_count + none_count);
    }
    if (none_count == 0 && listed_count > 0) throw BadInput("name!=NAME is allowed only with name=none");

    const VenueMention mention(act_, name_);
    if (mention.kind == VenueMention::venue) return check_venue(mention.name, stated);
    if (name_count > 0) return check_missing_name(mention.name);
    for (const Item item : stated) check_constraint(item);
    listed_count > 0 ? check_exhausted_list(stated) : check_no_match(stated);
  }

  static void check_slot_count(const StatedItems& stated) {
    if (stated.size() <= max_inform_slots) return;
    throw BadInput("it states {} slots besides name; the limit is {}", stated.size(), max_inform_slots);
  }

  void check_venue(Value name, const StatedItems& stated) const {
    check_slot_count(stated);
    const std::span<const Row> rows = domain_.database.rows_with_name(name);
    if (rows.empty()) throw BadInput("the database has no row with {}", format({name_, name}));
    const auto find_mismatch = [&](Row row) {
      return std::ranges::find_if(stated,
                                  [&](Item item) { return item.value != domain_.database.cell(row, item.slot); });
    };
    const Row closest = std::ranges::max(rows, {}, find_mismatch);
    if (const auto mismatch = find_mismatch(closest); mismatch != stated.end()) {
      throw BadInput("the value of {} is not the database's: {} has {}", format(mismatch->slot), format({name_, name}),
                     format_cell(closest, mismatch->slot));
    }
  }

  // inform(name=none, name=NAME) says that a name of the ontology has no row.
  void check_missing_name(Value name) const {
    if (name == dontcare || !domain_.database.rows_with_name(name).empty()) {
      throw BadInput("name=none is false: the database has a row with {}", format({name_, name}));
    }
    if (act_.items.size() > 2) throw BadInput("inform(name=none,name=NAME) takes no other items");
  }

  void check_no_match(const StatedItems& stated) const {
    if (const auto found = std::ranges::find(stated, dontcare, &Item::value); found != stated.end()) {
      throw BadInput("an act that reports no match omits {}", format(*found));
    }
    check_no_other_match(stated);
  }

  void check_no_other_match(const StatedItems& stated) const {
    if (const std::optional<Row> row = find_unlisted_match(act_, stated, domain_)) {
      throw BadInput("name=none is false: {} matches", format_cell(*row, name_));
    }
  }

  void check_exhausted_list(const StatedItems& stated) const {
    check_slot_count(stated);
    for (const Item item : act_.items) {
      if (item.negated && !std::ranges::contains(offered_, item.value)) {
        throw BadInput("{} lists an entity that has not been offered since the last name=none", format(item));
      }
    }
    // A name is listed once for each of its matching rows, at most.
    for (const Value name : offered_) {
      const auto listed_count = std::ranges::count(act_.items, Item(name_, name, true));
      const auto match_count = std::ranges::count_if(domain_.database.rows_with_name(name), [&](Row row) {
        return domain_.database.matches(row, to_span(stated));
      });
      if (listed_count <= match_count) continue;
      throw BadInput("it has {} items {}, but {} rows with that name match", listed_count, format({name_, name, true}),
                     match_count);
    }
    // The search may have had more constraints than an act can state.
    if (stated.size() == max_inform_slots && domain_.constraint_slots.size() > max_inform_slots) return;
    check_no_other_match(stated);
  }

  const Act& act_;
  const Domain& domain_;
  SlotId name_;
  std::span<const Value> offered_;
};

// Whether the act lists the names of the rows that the tracker's search matches, and no others.
bool lists_search_result(const Act& act, const Domain& domain, const Tracker& tracker) {
  const Search& search = tracker.search();
  const auto is_match = [&](Item item) {
    return !item.negated || std::ranges::any_of(domain.database.rows_with_name(item.value),
                                                [&](Row row) { return search.matches(row); });
  };
  return !search.any_row([&](Row row) { return !lists_row(act, row, domain); }) &&
         std::ranges::all_of(act.items, is_match);
}

}  // namespace

void check_system_act(const Act& act, const Domain& domain, std::span<const Value> offered) {
  ActChecker(act, domain, offered).check_act();
}

ClaimBasis find_claim_basis(const Act& act, const Domain& domain, const Tracker& tracker) {
  const SlotId name = domain.vocabulary.name_slot;
  const VenueMention mention(act, name);
  if (mention.name != no_value) {
    return tracker.slot(name).top().value == mention.name ? ClaimBasis::tracker : ClaimBasis::unknown;
  }
  StatedItems stated;
  for (const Item item : act.items) {
    if (item.slot != name) stated.push_back(item);
  }
  const bool states_accepted = std::ranges::all_of(stated, [&](Item item) {
    return tracker.is_accepted(item.slot) && tracker.slot(item.slot).top().value == item.value;
  });
  if (mention.kind == VenueMention::no_match) return states_accepted ? ClaimBasis::tracker : ClaimBasis::database;
  if (states_accepted && stated.size() == std::min(tracker.accepted_count(), max_inform_slots) &&
      lists_search_result(act, domain, tracker)) {
    return ClaimBasis::tracker;
  }
  return find_unlisted_match(act, stated, domain) ? ClaimBasis::unknown : ClaimBasis::database;
}

}  // namespace dialgym::slot_filling
