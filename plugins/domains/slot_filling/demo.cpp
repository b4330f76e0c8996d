// The built-in domain. Any change here changes its dialogues, so raise the task's version with it.

#include <dialgym/random.hpp>

#include "slot_filling/domain_data.hpp"

namespace dialgym::slot_filling {
namespace {

// The Cartesian product, joined by spaces and shuffled.
Strings make_shuffled_pairs(const Strings& firsts, const Strings& seconds, Random& random) {
  Strings all;
  for (const std::string& first : firsts) {
    for (const std::string& second : seconds) all.push_back(std::string(first).append(" ").append(second));
  }
  random.shuffle(all);
  return all;
}

}  // namespace

DomainData make_demo_domain() {
  Random random(1);
  const Strings areas{"harbour", "old town", "hillside", "riverbank", "market"};
  const Strings prices{"cheap", "moderate", "expensive"};
  const Strings foods = make_shuffled_pairs(
      {"alpine", "coastal", "desert", "island", "forest", "prairie", "nordic", "tropical", "valley"},
      {"grill", "noodles", "stews", "pies", "curries", "salads", "dumplings", "pancakes", "soups", "tapas"}, random);
  const Strings names = make_shuffled_pairs(
      {"amber", "copper", "crooked", "dancing", "hidden", "jolly", "little", "painted", "quiet", "salty", "velvet"},
      {"anchor", "badger", "fig", "heron", "kettle", "ladle", "lantern", "otter", "quince", "walnut"}, random);
  const Strings streets =
      make_shuffled_pairs({"bell", "ferry", "glover", "orchard", "tanner"}, {"lane", "row", "walk"}, random);
  const Strings dishes =
      make_shuffled_pairs({"baked", "pickled", "smoked", "spiced"}, {"beets", "leeks", "pears", "trout"}, random);
  const Strings hours{"mornings", "noon to ten", "evenings", "all day"};

  DomainData data{
      .rules_source = "demo",
      .rows_source = "demo",
      .type = "restaurant",
      .informable = {{"area", areas}, {"food", foods}, {"name", names}, {"pricerange", prices}},
      .system_requestable = {"area", "food", "pricerange"},
      .requestable = {"name", "area", "food", "pricerange", "address", "phone", "hours", "seats", "special"},
  };
  const auto sample_value = [&](const Strings& words) { return words[random.below(words.size())]; };
  // A few foods are common, and most have no restaurant.
  const auto food = [&] { return foods[random.below(1 + random.below(30))]; };
  for (const std::string& name : names) {
    data.rows.push_back({name, sample_value(areas), food(), sample_value(prices),
                         std::to_string(data.rows.size() + 1).append(" ").append(sample_value(streets)),
                         "555 0" + std::to_string(100 + random.below(100)), sample_value(hours),
                         std::to_string(12 + random.below(80)), sample_value(dishes)});
  }
  return data;
}

}  // namespace dialgym::slot_filling
