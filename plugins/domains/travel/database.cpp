#include "travel/database.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <dialgym/error.hpp>
#include <dialgym/format.hpp>

#include "dialogue/neighbour_table.hpp"

namespace dialgym::travel {
namespace {

constexpr std::size_t max_packages = 60'000;
constexpr std::size_t max_values = 2'000;
constexpr double max_price = 1e8;  // The sum of two fits in Row::price.

// Each package's price per traveller: its total over the largest party whose search found it.
std::vector<std::int32_t> compute_unit_prices(const CorpusData& corpus_data) {
  std::vector<double> parties(corpus_data.packages.size(), 1);
  for (const RecordedDialogue& dialogue : corpus_data.dialogues) {
    for (const RecordedSearch& search : dialogue.searches) {
      for (const std::size_t found : search.results) parties[found] = std::max(parties[found], search.party);
    }
  }
  std::vector<std::int32_t> prices;
  prices.reserve(parties.size());
  for (const Package& package : corpus_data.packages) {
    prices.push_back(static_cast<std::int32_t>(std::min(package.price / parties[prices.size()], max_price)));
  }
  return prices;
}

Value encode_amenities(const Strings& amenities) {
  Value bits = 0;
  for (const std::string& amenity : amenities) {
    const std::string name = to_lower_case(amenity);
    for (std::size_t index = 0; index < amenity_names.size(); ++index) {
      if (name.ends_with(amenity_names[index])) bits |= 2U << index;
    }
  }
  return bits;
}

// Deduplicates rows, keeping the lowest price of each.
class RowSet {
 public:
  explicit RowSet(std::vector<Row>& rows) : rows_(rows) {}

  RowId add(const Row& row) {
    const auto key = std::array<std::uint32_t, 7>{row.window,     row.origin,   row.seat,      row.detail,
                                                  row.start_date, row.end_date, row.hotel_name};
    const auto [entry, is_new] = ids_.try_emplace(key, static_cast<RowId>(rows_.size()));
    if (is_new) rows_.push_back(row);
    rows_[entry->second].price = std::min(rows_[entry->second].price, row.price);
    return entry->second;
  }

 private:
  std::vector<Row>& rows_;
  std::map<std::array<std::uint32_t, 7>, RowId> ids_;
};

}  // namespace

Database::Database(const CorpusData& corpus_data) {
  if (corpus_data.packages.empty() || corpus_data.packages.size() > max_packages) {
    throw BadInput("{} has {} packages; a task needs 1 to {}", corpus_data.source, corpus_data.packages.size(),
                   max_packages);
  }
  build_vocabulary(corpus_data);
  split_packages(corpus_data);
  flights_by_origin_ = tables_[flight].by_destination;
  for (std::vector<RowId>& flights : flights_by_origin_) {
    std::ranges::stable_sort(flights, {}, [&](RowId id) { return row(flight, id).origin; });
  }
}

void Database::build_vocabulary(const CorpusData& corpus_data) {
  std::set<std::string> origins, destinations, seats, dates;
  std::set<double> stars;
  for (const Package& package : corpus_data.packages) {
    origins.insert(to_lower_case(package.origin));
    destinations.insert(to_lower_case(package.destination));
    seats.insert(to_lower_case(package.seat));
    for (const std::string* date :
         {&package.start_date, &package.arrive_date, &package.leave_date, &package.end_date}) {
      dates.insert(to_lower_case(*date));
    }
    stars.insert(package.stars);
  }
  dates_.assign_range(dates);
  stars_.assign_range(stars);
  for (std::int32_t dollars = 100; dollars <= 50'000; dollars += dollars < 10'000 ? 100 : 1000) {
    budgets_.push_back(dollars);
  }

  std::array<Strings, slot_names.size()> listed;
  listed[slot::origin].assign_range(origins);
  listed[slot::destination].assign_range(destinations);
  listed[slot::seat].assign_range(seats);
  listed[slot::start_date] = listed[slot::end_date] = listed[slot::arrive_date] = listed[slot::leave_date] = dates_;
  for (std::size_t party = 1; party <= max_party; ++party) listed[slot::party].push_back(std::to_string(party));
  for (const std::int32_t dollars : budgets_) listed[slot::budget].push_back(std::to_string(dollars));
  for (const double count : stars_) listed[slot::stars].push_back(format_text("{}", count));
  for (const std::string_view name : amenity_names) listed[slot::amenity].emplace_back(name);

  for (const SlotId slot : {slot::hotel_city, slot::guests}) listed[slot] = listed[get_goal_slot(slot)];
  listed[slot::check_in] = listed[slot::check_out] = dates_;

  vocabulary_.type = "trip";
  for (std::size_t slot = 0; slot < slot_names.size(); ++slot) {
    if (listed[slot].size() > max_values) {
      throw BadInput("{}: {} has {} values; the limit is {}", corpus_data.source, slot_names[slot], listed[slot].size(),
                     max_values);
    }
    for (const std::string& word : listed[slot]) {
      if (word.empty() || word.size() > max_word_bytes || word == "dontcare" || word != trim_whitespace(word)) {
        throw BadInput("{}: '{:.130}' cannot be a value of {}", corpus_data.source, word, slot_names[slot]);
      }
    }
    vocabulary_.slots.emplace_back(std::string(slot_names[slot]), listed[slot],
                                   contains_slot(hard_constraints, static_cast<SlotId>(slot)));
  }
}

// Frames prices whole packages. A stay costs half of its cheapest package, and a flight the smallest remainder among
// its packages, so no package costs more than in the corpus.
void Database::split_packages(const CorpusData& corpus_data) {
  const auto intern = [&](SlotId slot, const std::string& text) { return vocabulary_.slots[slot].intern(text); };
  const std::vector<std::int32_t> prices = compute_unit_prices(corpus_data);
  std::map<std::array<Value, 3>, std::uint32_t> windows;
  RowSet stays(tables_[hotel].rows);
  std::vector<RowId> stay_ids;
  for (const Package& package : corpus_data.packages) {
    Row stay{.price = prices[stay_ids.size()] / 2,
             .destination = intern(slot::destination, package.destination),
             .hotel_name = intern(slot::hotel_name, package.hotel),
             .stars = round_stars(package.stars),
             .amenities = encode_amenities(package.amenities),
             .detail = intern(slot::rating, package.rating)};
    stay.start_date = stay.arrive_date = intern(slot::start_date, package.arrive_date);
    stay.end_date = stay.leave_date = intern(slot::end_date, package.leave_date);
    stay.window =
        windows.try_emplace({stay.destination, stay.arrive_date, stay.leave_date}, windows.size()).first->second;
    stay_ids.push_back(stays.add(stay));
  }

  RowSet flights(tables_[flight].rows);
  for (std::size_t index = 0; index < prices.size(); ++index) {
    const Package& package = corpus_data.packages[index];
    const Row& stay = row(hotel, stay_ids[index]);
    flights.add({.price = prices[index] - stay.price,
                 .window = stay.window,
                 .destination = stay.destination,
                 .start_date = intern(slot::start_date, package.start_date),
                 .end_date = intern(slot::end_date, package.end_date),
                 .arrive_date = stay.arrive_date,
                 .leave_date = stay.leave_date,
                 .origin = intern(slot::origin, package.origin),
                 .seat = intern(slot::seat, package.seat),
                 .detail = intern(slot::departure_time, package.departure_time)});
  }
  for (const Subtask subtask : subtasks) build_index(subtask, windows.size());
}

void Database::build_index(Subtask subtask, std::size_t window_count) {
  Table& table = tables_[subtask];
  std::ranges::stable_sort(table.rows.begin() + 1, table.rows.end(), {},
                           [](const Row& row) { return std::pair(row.destination, row.price); });
  table.by_destination.resize(vocabulary_.slots[slot::destination].size());
  table.by_window.resize(window_count);
  for (std::size_t id = 1; id < table.rows.size(); ++id) {
    Row& row = table.rows[id];
    row.price_value = vocabulary_.slots[slot::price].intern(std::to_string(row.price));
    vocabulary_.slots[id_slot[subtask]].intern((subtask == flight ? "F" : "S") + std::to_string(id));
    table.by_destination[row.destination].push_back(static_cast<RowId>(id));
    table.by_window[row.window].push_back(static_cast<RowId>(id));
  }
}

std::span<const RowId> Database::flights_on_route(Value origin, Value destination) const {
  return std::ranges::equal_range(flights_by_origin_[destination], origin, {},
                                  [&](RowId id) { return row(flight, id).origin; });
}

Value Database::round_start_date(const std::string& date) const {
  const auto first = std::ranges::lower_bound(dates_, date);
  return date.empty() || first == dates_.end() ? dontcare : static_cast<Value>(first - dates_.begin() + 1);
}

Value Database::round_end_date(const std::string& date) const {
  return static_cast<Value>(std::ranges::upper_bound(dates_, date) - dates_.begin());
}

Value Database::round_budget(double dollars) const {
  const auto bound = std::ranges::lower_bound(budgets_, dollars);
  return dollars == 0 || bound == budgets_.end() ? dontcare : static_cast<Value>(bound - budgets_.begin() + 1);
}

Value Database::round_stars(double stars) const {
  return static_cast<Value>(std::ranges::upper_bound(stars_, stars) - stars_.begin());
}

}  // namespace dialgym::travel
