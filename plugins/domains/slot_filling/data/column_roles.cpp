#include "column_roles.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "list_cells.hpp"
#include "ranges.hpp"
#include "unicode.hpp"

namespace dialgym::data {
namespace {

// The slot-filling plugin's limits, which it checks again when write_domain opens a task.
constexpr std::size_t max_constraints = 24, max_constraint_values = 10'000;
// A goal constrains this many slots, if the domain has them.
constexpr std::size_t goal_constraint_count = 3;

bool has_slot_word(const Column& column, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(column.slot | std::views::split('_'),
                             [&](auto word) { return is_one_of(std::string_view(word), words); });
}

bool is_numeric(const Column& column) {
  return std::ranges::all_of(column.values, [](const std::string& value) {
    return contains_digit(value) && std::ranges::none_of(value, [](char byte) { return byte >= 'a' && byte <= 'z'; });
  });
}

bool has_short_values(const Column& column) {
  return std::ranges::all_of(column.values, [](const std::string& value) { return value.size() <= max_value_bytes; });
}

bool is_detail(const Column& column) {
  return has_slot_word(column, {"addr", "address", "comment", "comments", "description", "email", "id", "notes",
                                "phone", "postcode", "tel", "telephone", "url", "website", "zip"});
}

// Users search by a few values that many entities share, and request prices and phone numbers.
bool is_categorical(const Column& column) {
  return !is_detail(column) && 2 * column.values.size() <= count_known_cells(column) &&
         std::cmp_less_equal(std::ranges::count_if(column.values, contains_digit), max_numeric_values);
}

// Higher is more likely the name column; 0 rules it out.
int score_name_column(const Column* column) {
  if (column->slot == "name") return 4;
  if (!has_short_values(*column) || 2 * column->values.size() <= column->cells.size()) return 0;
  if (has_slot_word(*column, {"name", "title"})) return 3;
  if (10 * column->values.size() < 9 * column->cells.size()) return 0;
  return is_numeric(*column) || is_detail(*column) ? 1 : 2;
}

std::vector<Column> make_columns(const Table& table, const MarkerOverrides& overrides) {
  std::vector<Column> columns;
  for (std::size_t index = 0; index < table.header.size(); ++index) {
    Column column{.index = index, .header = table.header[index], .slot = make_slot_name(table.header[index])};
    load_cells(column, table, overrides);
    if (column.header.empty() && column.values.empty()) continue;
    if (column.slot.empty() || column.values.empty()) column.role = Role::ignored;
    if (column.slot.empty()) column.slot = format_text("column_{}", index + 1);
    columns.push_back(std::move(column));
  }
  return columns;
}

Column& find_column(const Host& host, std::vector<Column>& columns, std::string_view option, const std::string& name) {
  auto column = std::ranges::find(columns, name, &Column::header);
  if (column == columns.end()) column = std::ranges::find(columns, make_slot_name(name), &Column::slot);
  if (column != columns.end()) return *column;
  std::vector<std::string> slots(columns.size());
  std::ranges::transform(columns, slots.begin(), &Column::slot);
  throw BadInput("{}: the table has no column '{}'; {}", option, name, host.suggest_name(name, slots));
}

// Appends "Price range" for "Price". Returns the index of each numeric column, with that of its ranges.
std::map<std::size_t, std::size_t> add_range_columns(const Host& host, Table& table, const ColumnOptions& options) {
  if (!is_one_of(options.decimal_mark, {"", "point", "comma"})) {
    throw BadInput("--decimal is '{}'; expected point or comma", options.decimal_mark);
  }
  std::map<std::size_t, std::size_t> indexes;
  if (options.ranges.empty()) return indexes;
  std::vector<Column> columns = make_columns(table, options.markers);
  for (const std::string& text : options.ranges) {
    const RangeSpec spec = parse_range_spec(text);
    const Column& column = find_column(host, columns, "--ranges", spec.column);
    if (!indexes.emplace(column.index, table.header.size()).second) {
      throw BadInput("--ranges names the column '{}' twice", spec.column);
    }
    const std::vector<std::string> labels = assign_range_labels(spec, column, table, options.decimal_mark);
    table.header.push_back(column.header + " range");
    for (std::size_t index = 0; index < labels.size(); ++index) table.rows[index].cells.push_back(labels[index]);
  }
  return indexes;
}

// Users search by the ranges, and may request the number.
void assign_range_roles(std::vector<Column>& columns, const std::map<std::size_t, std::size_t>& range_indexes) {
  for (Column& column : columns) {
    column.has_range_column = range_indexes.contains(column.index);
    if (column.has_range_column && column.role == Role::constraint) column.role = Role::request;
    if (column.role == Role::request && std::ranges::contains(std::views::values(range_indexes), column.index)) {
      column.role = Role::constraint;
    }
  }
}

void apply_list_options(const Host& host, std::vector<Column>& columns, const ColumnOptions& options) {
  for (const std::string& name : options.unsplit_columns) {
    find_column(host, columns, "--no-split", name).list_mode = ListMode::keep;
  }
  for (const std::string& name : options.split_columns) {
    Column& column = find_column(host, columns, "--split", name);
    if (column.role == Role::name || column.role == Role::ignored || column.list_mode == ListMode::keep) {
      throw BadInput("--split: the column '{}' is empty, or is named by --name-column, --ignore or --no-split", name);
    }
    column.role = Role::constraint;
    column.list_mode = ListMode::split;
  }
}

void split_list_cells(std::vector<Column>& columns, Table& table, const MarkerOverrides& overrides) {
  std::map<const Column*, char> separators;
  for (const Column& column : columns) {
    if (column.role != Role::constraint && (column.role != Role::request || is_detail(column))) continue;
    if (const char separator = choose_list_separator(column, table); separator != 0) separators[&column] = separator;
  }
  if (separators.empty()) return;
  split_rows(table, separators);
  for (Column& column : columns) load_cells(column, table, overrides);
}

void apply_options(const Host& host, std::vector<Column>& columns, const ColumnOptions& options) {
  std::set<const Column*> assigned;
  const auto assign_role = [&](std::string_view option, const std::string& name, Role role) {
    Column& column = find_column(host, columns, option, name);
    if (!assigned.insert(&column).second) throw BadInput("the options name the column '{}' twice", name);
    column.role = role;
  };
  for (const std::string& name : options.ignored_columns) {
    // The key of a nested JSON object stands for its members.
    bool has_members = false;
    for (Column& column : columns) {
      if (!column.header.starts_with(name + '.') || std::ranges::contains(columns, name, &Column::header)) continue;
      column.role = Role::ignored;
      has_members = true;
    }
    if (!has_members) assign_role("--ignore", name, Role::ignored);
  }
  for (const std::string& name : options.constraint_columns) assign_role("--constraints", name, Role::constraint);
  if (!options.name_column.empty()) assign_role("--name-column", options.name_column, Role::name);
}

// Those that may become the name or a constraint.
std::vector<Column*> list_candidates(std::vector<Column>& columns, const Table& table) {
  std::vector<Column*> candidates;
  for (Column& column : columns) {
    if (column.role == Role::request && !column.has_range_column && !table.list_columns.contains(column.index)) {
      candidates.push_back(&column);
    }
  }
  return candidates;
}

void choose_name_column(std::vector<Column>& columns, Table& table) {
  const std::vector<Column*> candidates = list_candidates(columns, table);
  const auto best = std::ranges::max_element(candidates, {}, score_name_column);
  if (best == candidates.end() || score_name_column(*best) == 0) {
    throw BadInput("{}: no column identifies the rows; choose one with --name-column", table.source);
  }
  if (score_name_column(*best) == 1) {
    table.notes.push_back(format_text(
        "no column holds names, so entities are offered by '{}'; choose another with --name-column", (*best)->header));
  }
  (*best)->role = Role::name;
}

void choose_constraint_columns(std::vector<Column>& columns, const Table& table) {
  std::vector<std::tuple<bool, bool, std::size_t, Column*>> ranked;
  // --ranges and --split have made these.
  const auto given_count = static_cast<std::size_t>(std::ranges::count(columns, Role::constraint, &Column::role));
  std::size_t categorical_count = given_count;
  for (Column* column : list_candidates(columns, table)) {
    const std::size_t value_count = column->values.size();
    if (value_count < 2 || value_count > max_constraint_values || value_count == count_known_cells(*column) ||
        !has_short_values(*column)) {
      continue;
    }
    ranked.emplace_back(!is_categorical(*column), is_detail(*column), value_count, column);
    categorical_count += is_categorical(*column) ? 1 : 0;
  }
  if (ranked.empty() && given_count == 0) {
    throw BadInput(
        "{}: no column can be a constraint, since none has values that both differ and repeat; add rows or columns, "
        "or choose one with --constraints, --ranges or --split",
        table.source);
  }
  std::ranges::sort(ranked);
  const std::size_t total_count = std::clamp(categorical_count, goal_constraint_count, max_constraints);
  ranked.resize(std::min(ranked.size(), total_count - std::min(total_count, given_count)));
  for (const auto& entry : ranked) std::get<Column*>(entry)->role = Role::constraint;
}

void assign_slot_names(std::vector<Column>& columns, const Table& table) {
  std::set<std::string> slots;
  for (Column& column : columns) {
    if (column.role == Role::ignored) continue;
    if (column.role == Role::name) {
      column.slot = "name";
    } else if (is_one_of(column.slot, {"name", "type", "method", "requested", "discourseact"})) {
      column.slot.insert(0, "entity_");
    }
    if (!slots.insert(column.slot).second) {
      throw BadInput("{}: two columns make the slot '{}'; rename one, or leave it out with --ignore", table.source,
                     column.slot);
    }
  }
}

}  // namespace

std::vector<Column> assign_column_roles(const Host& host, Table& table, const ColumnOptions& options) {
  drop_duplicate_rows(table);
  const std::map<std::size_t, std::size_t> range_indexes = add_range_columns(host, table, options);
  std::vector<Column> columns = make_columns(table, options.markers);
  apply_options(host, columns, options);
  assign_range_roles(columns, range_indexes);
  apply_list_options(host, columns, options);
  if (options.name_column.empty()) choose_name_column(columns, table);
  // A name column has fewer markers than make_columns assumed.
  Column& name_column = *std::ranges::find(columns, Role::name, &Column::role);
  if (!name_column.classification.markers.empty()) load_cells(name_column, table, options.markers);

  const std::size_t constraint_count = options.constraint_columns.size();
  if (constraint_count == 0) {
    choose_constraint_columns(columns, table);
  } else if (constraint_count > max_constraints) {
    throw BadInput("--constraints takes 1 to {} columns, got {}", max_constraints, constraint_count);
  }
  split_list_cells(columns, table, options.markers);
  for (const Column& column : columns) {
    if (column.role == Role::name || column.role == Role::ignored || column.has_range_column || is_detail(column))
      continue;
    suggest_ranges(column, table, options.decimal_mark);
  }
  assign_slot_names(columns, table);
  for (const Column& column : columns) {
    if (column.role == Role::name || column.role == Role::constraint) validate_values(column, table);
    if (column.role != Role::ignored || column.values.empty()) add_value_notes(column, table);
  }
  return columns;
}

}  // namespace dialgym::data
