// A synthetic corpus: fictional cities, random packages, and dialogues from a template.
#include <array>
#include <string_view>

#include <dialgym/format.hpp>
#include <dialgym/random.hpp>

#include "travel/corpus_data.hpp"

namespace dialgym::travel {
namespace {

constexpr std::array cities{"alderhaven", "brightwick", "cormouth",  "dunmarrow", "elderport", "fennwick",
                            "glenmarrow", "harrowby",   "islemouth", "junipera",  "kelderby",  "lornhaven"};
constexpr std::array hotel_kinds{"lodge", "house", "court", "towers"};
constexpr std::array amenities{"spa", "parking", "breakfast", "wifi"};
constexpr std::size_t user_count = 9;
constexpr std::size_t dialogue_count = 600;

std::string format_date(std::size_t day) { return format_text("2030-06-{:02}", day); }

struct Trip {
  std::size_t origin, destination, party, first_day, last_day;
};

Trip sample_trip(Random& random) {
  const std::size_t origin = random.below(cities.size());
  const std::size_t first_day = 1 + random.below(14);
  return {origin, (origin + 1 + random.below(cities.size() - 1)) % cities.size(),
          random.chance(0.5) ? 1 : 2 + random.below(4), first_day, first_day + 8 + random.below(8)};
}

Package sample_package(const Trip& trip, Random& random) {
  const std::size_t kind = random.below(hotel_kinds.size());
  Random hotel_random((trip.destination * hotel_kinds.size()) + kind);
  const std::size_t half_stars = 4 + hotel_random.below(7);
  const std::size_t start = trip.first_day + random.below(3);
  const std::size_t arrive = start + (random.chance(0.2) ? 1 : 0);
  const std::size_t leave = trip.last_day - random.below(4);
  const bool business = random.chance(0.4);
  const std::size_t unit_price =
      ((200 + random.below(500)) * (business ? 3 : 1)) + ((leave - arrive) * 15 * half_stars);
  Package package{.price = static_cast<double>(unit_price * trip.party),
                  .origin = cities[trip.origin],
                  .destination = cities[trip.destination],
                  .seat = business ? "business" : "economy",
                  .start_date = format_date(start),
                  .arrive_date = format_date(arrive),
                  .leave_date = format_date(leave),
                  .end_date = format_date(leave),
                  .departure_time = format_text("{:02}:00", 6 + random.below(17)),
                  .hotel = format_text("{} {}", cities[trip.destination], hotel_kinds[kind]),
                  .stars = static_cast<double>(half_stars) / 2,
                  .rating = std::to_string(5 + hotel_random.below(5))};
  for (const char* amenity : amenities) {
    if (hotel_random.chance(0.55)) package.amenities.emplace_back(amenity);
  }
  return package;
}

std::vector<RecordedTurn> sample_turns(Random& random) {
  std::vector<RecordedTurn> turns{{true, {{"inform", {"dst_city"}}}}};
  const auto exchange = [&](RecordedAct wizard, RecordedAct user) {
    turns.push_back({false, {std::move(wizard)}});
    turns.push_back({true, {std::move(user)}});
  };
  std::array keys{"or_city", "n_adults", "str_date", "end_date", "budget"};
  random.shuffle(keys);
  for (const char* key : keys) {
    if (random.chance(0.6)) exchange({"request", {key}}, {"inform", {key}});
    if (random.chance(0.1)) exchange({"confirm", {key}}, {"affirm"});
  }
  while (random.chance(0.3)) {
    exchange({random.chance(0.7) ? "no_result" : "suggest", {"or_city"}}, {"inform", {"dst_city"}});
  }
  for (const auto& [key, detail] : {std::pair("seat", "dep_time_or"), std::pair("category", "gst_rating")}) {
    while (random.chance(0.3)) exchange({"offer", {key}}, {"negate", {key}});
    const bool has_request = random.chance(0.3);
    if (has_request) exchange({"offer", {key}}, {"request", {detail}});
    exchange({has_request ? "inform" : "offer", {has_request ? detail : key}}, {"affirm"});
  }
  exchange({"inform", {"action"}}, {"thankyou"});
  turns.push_back({false, {{"goodbye"}}});
  return turns;
}

}  // namespace

CorpusData make_demo_corpus_data() {
  CorpusData corpus_data{"the synthetic corpus"};
  Random random(2030);
  for (std::size_t index = 0; index < dialogue_count; ++index) {
    RecordedDialogue dialogue{format_text("user{}", index % user_count), sample_turns(random)};
    const Trip trip = sample_trip(random);
    RecordedSearch search{.party = static_cast<double>(trip.party)};
    for (std::size_t remaining = 2 + random.below(4); remaining > 0; --remaining) {
      search.results.push_back(corpus_data.packages.size());
      corpus_data.packages.push_back(sample_package(trip, random));
    }

    const Package& chosen = corpus_data.packages.back();
    if (random.chance(0.6)) search.start_date = format_date(trip.first_day);
    if (random.chance(0.5)) search.end_date = format_date(trip.last_day);
    if (random.chance(0.5)) search.budget = chosen.price;
    if (random.chance(0.4)) dialogue.last_frame.emplace_back("seat", chosen.seat);
    if (random.chance(0.6)) dialogue.last_frame.emplace_back("category", format_text("{}", chosen.stars));
    for (const std::string& amenity : chosen.amenities) {
      if (random.chance(0.3)) dialogue.last_frame.emplace_back(amenity, "true");
    }
    dialogue.searches.push_back(std::move(search));
    corpus_data.dialogues.push_back(std::move(dialogue));
  }
  return corpus_data;
}

}  // namespace dialgym::travel
