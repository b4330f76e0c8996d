// The records of the databases and of the goal model.
#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include <dialgym/format.hpp>

#include "data/json_parsing.hpp"
#include "multiwoz/data/pickle.hpp"
#include "multiwoz/data/records.hpp"

namespace dialgym::multiwoz {
namespace {

// A row is each column's name and cell. Cells that no dialogue can contain are left empty, but keep their position:
// the rule system permutes all of a row's columns.
std::vector<std::string> format_rows(std::string json, std::string_view source) {
  constexpr std::array<std::string_view, 3> free_text_columns{"introduction", "openhours", "signature"};
  simdjson::dom::parser parser;
  std::vector<std::string> rows;
  for (const simdjson::dom::object row : simdjson::dom::array(data::parse_json(parser, json, source))) {
    std::string& fields = rows.emplace_back();
    for (const auto [column, cell] : row) {
      const bool is_used = cell.is_string() && !std::ranges::contains(free_text_columns, column);
      fields += format_text("\t{}\t{}", column, is_used ? std::string_view(cell) : "");
    }
  }
  return rows;
}

// ConvLab-3 adds these cells when it loads the unified database.
std::string_view get_added_cells(std::string_view domain) {
  if (domain == "hospital") return "\taddress\tHills Rd, Cambridge\tpostcode\tcb20qq";
  return domain == "police" ? "\tpostcode\tcb11jg" : "";
}

std::string format_strings(const PickleNode& tuple) {
  std::string fields;
  for (const PickleNode* item : tuple.values) fields += format_text("\t{}", item->text);
  return fields;
}

// Calls visit(key, value) for each item of a dict.
void visit_items(const PickleNode& dict, const std::function<void(const PickleNode&, const PickleNode&)>& visit) {
  for (std::size_t index = 0; index < dict.keys.size(); ++index) visit(*dict.keys[index], *dict.values[index]);
}

// ConvLab-3's tracker replaces a value that `listed` lacks by the first entry that contains it or is contained in it.
std::string format_synonym(std::string_view domain, std::string_view slot, std::string value,
                           simdjson::dom::array listed) {
  for (char& character : value) character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  std::string record;
  for (const std::string_view entry : listed) {
    if (entry == value) return {};
    if (record.empty() && (entry.contains(value) || value.contains(entry))) {
      record = format_text("synonym\t{}\t{}\t{}\t{}\n", domain, slot, value, entry);
    }
  }
  return record;
}

}  // namespace

std::string format_database_records(const UpstreamReader& read_upstream, std::string_view archive) {
  std::string records;
  for (const std::string_view domain : {"attraction", "hospital", "hotel", "police", "restaurant", "train"}) {
    const std::string name = format_text("{}_db.json", domain);
    const std::vector<std::string> original = format_rows(read_upstream("data/multiwoz/db/" + name), name);
    const std::vector<std::string> unified = format_rows(extract_archive_file(archive, name), name);
    for (std::size_t row = 0; row < original.size(); ++row) {
      const std::string unified_row = unified.at(row) + std::string(get_added_cells(domain));
      const bool is_shared = unified_row == original[row];
      records += format_text("row\t{}\t{}{}\n", is_shared ? "both" : "original", domain, original[row]);
      if (!is_shared) records += format_text("row\tunified\t{}{}\n", domain, unified_row);
    }
  }
  simdjson::dom::parser parser;
  std::string json = read_upstream("data/multiwoz/db/taxi_db.json");
  const simdjson::dom::array car_types = data::parse_json(parser, json, "taxi_db.json")["taxi_types"];
  for (const std::string_view type : car_types) records += format_text("row\tboth\ttaxi\ttype\t{}\n", type);
  return records;
}

std::string format_goal_records(const UpstreamReader& read_upstream) {
  const std::string bytes = read_upstream("data/multiwoz/goal/new_goal_model.pkl");
  const Pickle pickle(bytes);
  const std::vector<const PickleNode*>& tables = pickle.get_root().values;
  const PickleNode& slot_probabilities = *tables.at(0);
  const PickleNode& value_probabilities = *tables.at(1);
  const PickleNode& orderings = *tables.at(2);
  const PickleNode& booking_probabilities = *tables.at(3);
  const PickleNode& combinations = *tables.at(5);

  simdjson::dom::parser parser;
  std::string json = read_upstream("data/multiwoz/value_dict.json");
  const simdjson::dom::element listed_values = data::parse_json(parser, json, "value_dict.json");

  std::string records;
  visit_items(orderings, [&](const PickleNode& domains, const PickleNode& weight) {
    records += format_text("ordering\t{}{}\n", weight.number, format_strings(domains));
  });
  visit_items(slot_probabilities, [&](const PickleNode& domain_name, const PickleNode& parts) {
    const std::string_view domain = domain_name.text;
    records += format_text("booking\t{}\t{}\n", domain, booking_probabilities[domain].number);
    visit_items(combinations[domain]["info"], [&](const PickleNode& slots, const PickleNode& count) {
      records += format_text("combination\t{}\t{}{}\n", domain, count.number, format_strings(slots));
    });
    for (const std::string_view part : {"info", "reqt", "book"}) {
      visit_items(parts[part], [&](const PickleNode& slot, const PickleNode& probability) {
        records += format_text("{}\t{}\t{}\t{}", part, domain, slot.text, probability.number);
        if (part != "reqt") {
          visit_items(value_probabilities[domain][part][slot.text], [&](const auto& value, const auto& weight) {
            records += format_text("\t{}\t{}", value.text, weight.number);
          });
        }
        records += '\n';
      });
    }
    visit_items(value_probabilities[domain]["info"], [&](const PickleNode& slot, const PickleNode& values) {
      // The tracker looks a list up by the slot's name in acts, which is "price range".
      simdjson::dom::array listed;
      if (slot.text == "pricerange" || listed_values[domain][slot.text].get(listed) != simdjson::SUCCESS) return;
      records += format_synonym(domain, slot.text, "", listed);
      for (const PickleNode* value : values.keys) {
        records += format_synonym(domain, slot.text, std::string(value->text), listed);
      }
    });
  });
  return records;
}

}  // namespace dialgym::multiwoz
