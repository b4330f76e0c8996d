#include "frames_facts.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <dialgym/numbers.hpp>

#include "data/json_parsing.hpp"
#include "json_node.hpp"

namespace dialgym::data {
namespace {

constexpr std::size_t max_packages = 60'000;
constexpr std::size_t max_name_bytes = 128;
constexpr double max_number = 1e14;

// Prepends the separator. Control characters, tabs and line breaks among them, become spaces.
std::string format_field(std::string_view text) {
  std::string field(text);
  std::ranges::replace_if(field, [](unsigned char byte) { return byte < ' '; }, ' ');
  field.erase(field.find_last_not_of(' ') + 1);
  return '\t' + field.erase(0, field.find_first_not_of(' '));
}

std::string format_name_field(const JsonNode& node) {
  std::string name = format_field(node.text());
  if (name.size() == 1 || name.size() > max_name_bytes + 1) {
    node.throw_error(format_text("expected a name of 1 to {} bytes", max_name_bytes));
  }
  return name;
}

double get_bounded_number(const JsonNode& node, double maximum) {
  const double number = node.number();
  if (number < 0 || number > maximum)
    node.throw_error(format_text("expected a number from 0 to {}, got {}", maximum, number));
  return number;
}

std::string format_date_field(std::chrono::year_month_day date) {
  return format_text("\t{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

std::string format_date_field(const JsonNode& timestamp) {
  const auto get_component = [&](std::string_view key, double maximum) {
    return static_cast<int>(get_bounded_number(timestamp[key], maximum));
  };
  const auto date =
      std::chrono::year(get_component("year", 9999)) / get_component("month", 12) / get_component("day", 31);
  if (!date.ok()) timestamp.throw_error("invalid date");
  return format_date_field(date);
}

class FactExtractor {
 public:
  FramesFacts extract(const JsonNode& root) && {
    root.for_each([&](const JsonNode& dialogue) { add_dialogue(dialogue); });
    if (packages_.empty()) root.throw_error("it has no dialogue whose searches found a package");
    counts_.users = users_.size();
    counts_.act_kinds = act_kinds_.size();
    counts_.key_kinds = key_kinds_.size();
    counts_.packages = packages_.size();
    counts_.hotels = hotels_.size();
    counts_.cities = cities_.size();
    counts_.mean_rating = rating_sum_ / static_cast<double>(std::max(1UZ, counts_.dialogues - counts_.null_ratings));
    return {package_lines_ + lines_ + "end\n", counts_};
  }

 private:
  void add_dialogue(const JsonNode& dialogue) {
    ++counts_.dialogues;
    lines_ += "dialogue" + *users_.insert(format_name_field(dialogue["user_id"])).first + '\n';
    const JsonNode labels = dialogue["labels"];
    const JsonNode rating = labels["userSurveyRating"];
    if (rating.value().is_null()) {
      ++counts_.null_ratings;
    } else {
      rating_sum_ += rating.number();
    }
    const JsonNode turns = dialogue["turns"];
    std::optional<JsonNode> last;
    turns.for_each([&](const JsonNode& turn) {
      add_turn(turn);
      last = turn;
    });
    if (last) add_active_frame((*last)["labels"]);
  }

  void add_turn(const JsonNode& turn) {
    const JsonNode author = turn["author"];
    const bool by_user = author.text() == "user";
    if (!by_user && author.text() != "wizard") author.throw_error("expected 'user' or 'wizard'");
    ++(by_user ? counts_.user_turns : counts_.wizard_turns);
    lines_ += by_user ? "user\n" : "wizard\n";
    const std::size_t previous_act_count = counts_.acts;
    const JsonNode labels = turn["labels"];
    labels["acts"].for_each([&](const JsonNode& act) { add_act(act); });
    if (counts_.acts == previous_act_count) ++counts_.empty_turns;
    if (!by_user) add_searches(turn["db"]);
  }

  void add_act(const JsonNode& act) {
    ++counts_.acts;
    lines_ += "act" + *act_kinds_.insert(format_name_field(act["name"])).first;
    const auto add_key = [&](const JsonNode& argument) {
      lines_ += *key_kinds_.insert(format_name_field(argument["key"])).first;
    };
    act["args"].for_each([&](const JsonNode& argument) {
      add_key(argument);
      if (!argument.has("val") || !argument["val"].value().is_array()) return;
      argument["val"].for_each([&](const JsonNode& reference) {
        if (reference.value().is_object() && reference.has("annotations")) reference["annotations"].for_each(add_key);
      });
    });
    lines_ += '\n';
  }

  void add_active_frame(const JsonNode& labels) {
    const double active = labels["active_frame"].number();
    std::map<std::string_view, std::string> lines_by_key;  // So that the order of the file's keys changes nothing.
    labels["frames"].for_each([&](const JsonNode& frame) {
      if (frame["frame_id"].number() != active) return;
      frame["info"].for_each_member([&](std::string_view key, const JsonNode& values) {
        if (key.size() > max_name_bytes)
          frame["info"].throw_error(format_text("a key has over {} bytes", max_name_bytes));
        values.for_each([&](const JsonNode& entry) {
          const simdjson::dom::element negated = entry["negated"].value();
          if (!entry.has("val") || (negated.is_bool() && bool{negated})) return;
          const JsonNode value = entry["val"];
          const std::string text =
              value.value().is_string() ? std::string(value.text()) : simdjson::minify(value.value());
          lines_by_key[key] += "frame" + format_field(key) + format_field(text) + '\n';
        });
      });
    });
    for (const auto& [key, lines] : lines_by_key) lines_ += lines;
  }

  void add_searches(const JsonNode& database) {
    std::vector<std::string> searches;
    database["search"].for_each([&](const JsonNode& search) {
      searches.push_back("search" + format_search_date(search, "START_TIME") + format_search_date(search, "END_TIME"));
      for (const char* key : {"PRICE_MAX", "NUM_ADULTS", "NUM_CHILDREN"}) {
        const std::optional<double> number = parse_search_number(search, key);
        searches.back() += number ? format_text("\t{}", *number) : "\t";
      }
    });
    std::size_t index = 0;
    database["result"].for_each([&](const JsonNode& results) {
      if (index == searches.size()) results.throw_error("more result lists than searches");
      lines_ += searches[index++];
      results.for_each([&](const JsonNode& package) { lines_ += '\t' + std::to_string(add_package(package)); });
      lines_ += '\n';
    });
    if (index < searches.size()) database.throw_error("a search has no list of results");
    counts_.searches += searches.size();
  }

  // Wizards typed these into a form, so they are usually strings, and some are not numeric.
  std::optional<double> parse_search_number(const JsonNode& search, std::string_view key) {
    if (!search.has(key)) return std::nullopt;
    const JsonNode node = search[key];
    const std::optional<double> number = node.value().is_number() ? node.number() : parse_number<double>(node.text());
    if (number && *number >= 0 && *number <= max_number) return number;
    ++counts_.invalid_fields;
    return std::nullopt;
  }

  std::string format_search_date(const JsonNode& search, std::string_view key) {
    constexpr double milliseconds_per_day = 24 * 60 * 60 * 1000;
    const std::optional<double> milliseconds = parse_search_number(search, key);
    if (!milliseconds) return "\t";
    return format_date_field(
        std::chrono::sys_days(std::chrono::days(static_cast<int>(*milliseconds / milliseconds_per_day))));
  }

  std::size_t add_package(const JsonNode& package) {
    const JsonNode hotel = package["hotel"];
    const JsonNode trip = package["trip"];
    const JsonNode leaving = trip["leaving"];
    const JsonNode returning = trip["returning"];
    const JsonNode departure = leaving["departure"];
    const JsonNode category = hotel["category"];
    const double stars = parse_number<double>(category.text().substr(0, category.text().find(' '))).value_or(-1);
    if (std::isnan(stars) || stars < 0 || stars > 10)
      category.throw_error("expected a category that begins with 0 to 10 stars, such as '3.5 star hotel'");
    const std::string city = format_name_field(hotel["dst_city"]);
    const std::string name = format_name_field(hotel["name"]);

    std::string line = format_text("package\t{}", get_bounded_number(package["price"], max_number));
    line += format_name_field(trip["or_city"]) + city + format_name_field(trip["seat"]);
    line += format_date_field(departure) + format_date_field(leaving["arrival"]);
    line += format_date_field(returning["departure"]) + format_date_field(returning["arrival"]);
    line += format_text("\t{:02}:{:02}{}\t{}\t{}", get_bounded_number(departure["hour"], 24),
                        get_bounded_number(departure["min"], 59), name, stars, hotel["gst_rating"].number());
    hotel["amenities"].for_each([&](const JsonNode& amenity) { line += format_name_field(amenity); });
    line += '\n';

    // Packages are distinct if they differ in any field, stored or not.
    ++counts_.results;
    const std::string identity =
        line + simdjson::minify(hotel["vicinity"].value()) + format_times(leaving) + format_times(returning);
    const auto [entry, is_new] = packages_.try_emplace(identity, packages_.size());
    if (packages_.size() > max_packages)
      package.throw_error(format_text("the limit is {} distinct packages", max_packages));
    if (is_new) {
      package_lines_ += line;
      cities_.insert(city);
      hotels_.insert(name + city);
    }
    return entry->second;
  }

  static std::string format_times(const JsonNode& leg) {
    std::string times;
    for (const JsonNode& timestamp : {leg["departure"], leg["arrival"]}) {
      times += format_text(" {}:{}", timestamp["hour"].number(), timestamp["min"].number());
    }
    return times;
  }

  FramesCounts counts_;
  double rating_sum_ = 0;
  std::string package_lines_, lines_;
  std::unordered_map<std::string, std::size_t> packages_;
  std::unordered_set<std::string> users_, act_kinds_, key_kinds_, hotels_, cities_;
};

}  // namespace

FramesFacts extract_facts(std::string json, std::string_view source) {
  simdjson::dom::parser parser;
  return FactExtractor().extract(JsonNode(parse_json(parser, json, source), source));
}

}  // namespace dialgym::data
