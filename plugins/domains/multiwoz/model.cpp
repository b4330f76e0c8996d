// Parses the records of the data file.
#include "multiwoz/model.hpp"

#include <dialgym/error.hpp>
#include <dialgym/numbers.hpp>

namespace dialgym::multiwoz {
namespace {

// Removes and returns the part of `text` before the next `separator`.
std::string_view pop_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

template <class T>
T require_field(std::optional<T> value, std::string_view field) {
  if (!value) throw BadInput("it has the invalid field '{:.40}'", field);
  return *value;
}

class RecordParser {
 public:
  RecordParser(Model& model, std::string_view line) : model_(model), remaining_(line) {}

  void parse_record() {
    const std::string_view kind = read_text();
    if (kind == "dialogue") return parse_dialogue();
    if (kind == "row") return parse_row();
    if (kind == "ordering") return parse_ordering();
    if (kind == "user_action") return model_.user_tuples.append(read_tuple());
    if (kind == "system_action") return model_.system_tuples.append(read_tuple());
    if (kind == "item_limit") {
      model_.item_limit = read_number<std::size_t>();
      return;
    }
    const Domain domain = read_domain();
    DomainGoalModel& goals = model_.goals.domains[domain];
    if (kind == "synonym") {
      model_.synonyms.push_back({domain, read_slot(domain), read_value(), read_value()});
    } else if (kind == "booking") {
      goals.booking_probability = read_number<double>();
    } else if (kind == "combination") {
      goals.combination_weights.append(read_number<double>());
      for (auto& slots = goals.combinations.emplace_back(); !remaining_.empty();) slots.push_back(read_slot(domain));
    } else if (kind == "info" || kind == "reqt" || kind == "book") {
      (kind == "info"   ? goals.constraints
       : kind == "reqt" ? goals.requests
                        : goals.booking)
          .push_back(read_distribution(domain));
    } else {
      throw BadInput("it has a record of the unknown kind '{:.40}'", kind);
    }
  }

 private:
  std::string_view read_text() { return pop_field(remaining_, '\t'); }
  StoredValue read_value() { return model_.values.intern(read_text()); }

  template <class Number>
  Number read_number() {
    const std::string_view field = read_text();
    return require_field(parse_number<Number>(field), field);
  }

  Domain read_domain() {
    const std::string_view field = read_text();
    return require_field(find_domain(field), field);
  }

  Slot read_slot(Domain domain) {
    const std::string_view field = read_text();
    return require_field(find_slot(domain, field), field);
  }

  Tuple read_tuple() {
    const Domain domain = read_domain();
    const std::string_view intent = read_text();
    return {require_field(find_intent(intent), intent), domain, read_slot(domain),
            parse_number<std::uint8_t>(read_text()).value_or(0)};
  }

  SlotDistribution read_distribution(Domain domain) {
    SlotDistribution distribution{read_slot(domain), read_number<double>()};
    while (!remaining_.empty()) {
      distribution.values.push_back(read_value());
      distribution.weights.append(read_number<double>());
    }
    return distribution;
  }

  void parse_ordering() {
    model_.goals.ordering_weights.append(read_number<double>());
    for (auto& domains = model_.goals.orderings.emplace_back(); !remaining_.empty();) domains.push_back(read_domain());
  }

  void parse_row() {
    const std::string_view databases = read_text();
    const Domain domain = read_domain();
    Row row;
    Columns columns;
    while (!remaining_.empty()) {
      columns.push_back(find_slot(domain, read_text()).value_or(Slot::none));
      const std::string_view cell = read_text();
      if (columns.back() != Slot::none) row[columns.back()] = model_.values.intern(cell);
    }
    if (databases != "original") model_.database[domain].append_row(row, columns);
    if (databases != "unified" && !model_.rules.is_strict) model_.original_database[domain].append_row(row, columns);
  }

  void parse_dialogue() {
    RecordedDialogues& corpus = model_.corpus;
    RecordedDialogue dialogue{read_text() != "train", corpus.turn_offsets.size() - 1, 0};
    // The system has the last turn, which may be an empty field.
    for (bool is_system = false; is_system || !remaining_.empty(); is_system = !is_system) {
      for (std::string_view turn = read_text(); !turn.empty();) {
        const std::string_view field = pop_field(turn, ' ');
        const std::size_t index = require_field(parse_number<std::size_t>(field), field);
        if (index >= (is_system ? system_tuple_count : user_tuple_count)) {
          throw BadInput("a dialogue has the tuple index {}, which is out of range", index);
        }
        corpus.indexes.push_back(static_cast<std::int32_t>(index));
      }
      corpus.turn_offsets.push_back(corpus.indexes.size());
    }
    dialogue.end_turn = corpus.turn_offsets.size() - 1;
    corpus.dialogues.push_back(dialogue);
  }

  Model& model_;
  std::string_view remaining_;
};

// A goal then names an entity as the database does, so no constraint fails for its spelling.
void replace_goal_synonyms(Model& model) {
  for (const Synonym& synonym : model.synonyms) {
    for (SlotDistribution& distribution : model.goals.domains[synonym.domain].constraints) {
      if (distribution.slot == synonym.slot)
        std::ranges::replace(distribution.values, synonym.value, synonym.canonical);
    }
  }
}

}  // namespace

Model::Model(Rules task_rules, std::string_view records) : rules(task_rules) {
  for (const Domain domain : task_domains) {
    database[domain].initialize(domain, values);
    original_database[domain].initialize(domain, values);
  }
  while (!records.empty()) RecordParser(*this, pop_field(records, '\n')).parse_record();
  if (user_tuples.size() != user_tuple_count || system_tuples.size() != system_tuple_count) {
    throw BadInput("its vocabularies have {} and {} tuples, expected {} and {}", user_tuples.size(),
                   system_tuples.size(), user_tuple_count, system_tuple_count);
  }
  for (const Domain domain : task_domains) {
    database[domain].build_index();
    if (!rules.is_strict) original_database[domain].build_index();
  }
  if (rules.is_strict) replace_goal_synonyms(*this);
}

}  // namespace dialgym::multiwoz
