// `dialgym data get pydial`, and `dialgym data import domain`, which makes a domain from a table of entities.
#include <array>
#include <iterator>
#include <set>
#include <utility>

#include "column_roles.hpp"
#include "domain_writer.hpp"
#include "pydial_manifest.hpp"
#include "table_file.hpp"
#include "unicode.hpp"

namespace dialgym::data {
namespace {

void download_pydial(const Request& request) {
  const std::size_t download_count = download_files(request, pydial_manifest);
  request.host.print_line(format_text("PyDial's domains are in {} ({} files downloaded)",
                                      (request.output_directory / "pydial").string(), download_count));
}

void verify_pydial(const Request& request) {
  if (!verify_files(request, pydial_manifest)) {
    throw BadInput("some files are missing or changed; `dialgym data get pydial` downloads them");
  }
}

void print_columns(const Host& host, const std::vector<Column>& columns) {
  constexpr std::array role_names{"name", "constraint", "request", "left out"};
  host.print_line(format_text("{:24} {:24} {:10} {:>6} {:>7}", "column", "slot", "role", "values", "unknown"));
  for (const Column& column : columns) {
    host.print_line(format_text("{:24.24} {:24} {:10} {:6} {:7}", column.header, column.slot,
                                role_names.at(std::to_underlying(column.role)), column.values.size(),
                                column.cells.size() - count_known_cells(column)));
  }
}

void import_domain(const Request& request) {
  const Host& host = request.host;
  const std::filesystem::path path = request.get_value("file");
  Table table = read_table(host, path,
                           {.encoding = request.get_value("--encoding", "utf-8"),
                            .separator = request.get_value("--separator"),
                            .table_name = request.get_value("--table")});
  const std::vector<Column> columns =
      assign_column_roles(host, table,
                          {.name_column = request.get_value("--name-column"),
                           .constraint_columns = request.get_values("--constraints"),
                           .ignored_columns = request.get_values("--ignore"),
                           .split_columns = request.get_values("--split"),
                           .unsplit_columns = request.get_values("--no-split"),
                           .ranges = request.get_values("--ranges"),
                           .decimal_mark = request.get_value("--decimal"),
                           .markers = {request.get_values("--unknown"), request.get_values("--keep")}});
  for (const std::string& note : table.notes) host.log_message(format_text("{}: {}", table.source, note));
  print_columns(host, columns);

  std::string name = request.get_value("--name");
  if (name.empty()) name = make_ascii_name(path.stem().string());
  std::set<std::size_t> row_numbers;  // The rows of a split cell share one.
  for (const Row& row : table.rows) row_numbers.insert(row.number);
  write_domain(request, {name, table.source, columns, row_numbers.size() < table.rows.size()},
               !request.get_values("--replace").empty());
  host.print_line(
      format_text("\n{0} entities are in {1}-rules.json and {1}-dbase.db, in {2}. To try them:\n\n"
                  "    dialgym run --task {1}/env3 --policy gp-sarsa",
                  row_numbers.size(), name, (request.output_directory / "pydial").string()));
}

constexpr dg_data_parameter domain_parameters[]{
    {"file", DG_DATA_PARAMETER_POSITIONAL, "FILE", "A CSV, JSON or SQLite file with a row for each entity"},
    {"--name", DG_DATA_PARAMETER_TEXT, "NAME", "The domain's name, as in NAME/env3 [the file's]"},
    {"--name-column", DG_DATA_PARAMETER_TEXT, "COLUMN", "The column that names the entities [chosen]"},
    {"--constraints", DG_DATA_PARAMETER_LIST, "COLUMN,...", "The 1 to 24 columns that users search by [chosen]"},
    {"--ranges", DG_DATA_PARAMETER_LIST, "COLUMN[=RANGES],...",
     "Numeric columns to search by range: price, price=50:100 or price=cheap:50:moderate:100:expensive"},
    {"--decimal", DG_DATA_PARAMETER_TEXT, "point|comma", "The decimal mark in those columns [whichever fits]"},
    {"--split", DG_DATA_PARAMETER_LIST, "COLUMN,...",
     "Columns to search by each value of a cell such as 'black; red' [detected]"},
    {"--no-split", DG_DATA_PARAMETER_LIST, "COLUMN,...", "Columns in which such a cell is one value"},
    {"--ignore", DG_DATA_PARAMETER_LIST, "COLUMN,...", "Columns to leave out"},
    {"--unknown", DG_DATA_PARAMETER_LIST, "TEXT,...", "More cell texts that mean an unknown value, such as -999"},
    {"--keep", DG_DATA_PARAMETER_LIST, "TEXT,...", "Cell texts that are real values, though they look like markers"},
    {"--table", DG_DATA_PARAMETER_TEXT, "NAME", "The SQLite table, or the key of the JSON list [the only one]"},
    {"--separator", DG_DATA_PARAMETER_TEXT, "TEXT", "Between cells [whichever of , ; tab and | fits]"},
    {"--encoding", DG_DATA_PARAMETER_TEXT, "TEXT", "Such as windows-1252 or utf-16 [utf-8]"},
    {"--replace", DG_DATA_PARAMETER_FLAG, nullptr, "Replace a domain of this name, and keep its files as FILE.old"}};

constexpr dg_data_set pydial{.size = sizeof(dg_data_set),
                             .id = "pydial",
                             .download = handle_request<download_pydial>,
                             .verify = handle_request<verify_pydial>};

constexpr dg_data_set domain{.size = sizeof(dg_data_set),
                             .id = "domain",
                             .import_files = handle_request<import_domain>,
                             .import_help = "Make a domain from a table of entities",
                             .parameter_count = std::size(domain_parameters),
                             .parameters = domain_parameters};

constexpr const dg_data_set* data_sets[]{&pydial, &domain};
constexpr dg_data_library library{sizeof(dg_data_library), DG_ABI_VERSION, std::size(data_sets), data_sets};

}  // namespace
}  // namespace dialgym::data

const dg_data_library* dialgym_data_entry() { return &dialgym::data::library; }
