#include "table_file.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include "table_readers.hpp"
#include "unicode.hpp"

namespace dialgym::data {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::string_view whitespace = " \t\r\n";
constexpr std::string_view save_sheet = "save the sheet as \"CSV UTF-8\" and import that file";
constexpr std::string_view export_table = "export the table as CSV or JSON and import that file";
constexpr std::string_view extract_file = "extract the CSV, JSON or SQLite file and import that";

struct UnsupportedFormat {
  std::string_view name, advice;
  std::string_view magic;
  std::string_view substring{};  // That the first bytes must contain too.
  std::size_t magic_offset = 0;
};

// The first match applies.
constexpr UnsupportedFormat unsupported_formats[]{
    {"an OpenDocument spreadsheet (ods)", save_sheet, "PK\3\4", "opendocument.spreadsheet"},
    {"an Excel workbook (xlsb)", save_sheet, "PK\3\4", "xl/workbook.bin"},
    {"an Excel workbook (xlsx)", save_sheet, "PK\3\4", "xl/work"},
    {"a Word document (docx)", export_table, "PK\3\4", "word/document"},
    {"an Apple Numbers spreadsheet", save_sheet, "PK\3\4", ".iwa"},
    {"an Office document such as an Excel workbook (xlsx)", save_sheet, "PK\3\4", "[Content_Types].xml"},
    {"a zip archive (as xlsx and ods files are)", "save the sheet as \"CSV UTF-8\", or extract the table", "PK\3\4"},
    {"an Excel 97-2003 workbook (xls) or another OLE document", save_sheet, "\xd0\xcf\x11\xe0"},
    {"a Parquet file", export_table, "PAR1\x15"},
    {"a Parquet file", export_table, "PAR1", "\0"sv},
    {"an Arrow or Feather file", export_table, "ARROW1\0"sv},
    {"an Arrow or Feather file", export_table, "FEA1\0"sv},
    {"an Avro file", export_table, "Obj\1"},
    {"an ORC file", export_table, "ORC", "\0"sv},
    {"an HDF5 file", export_table, "\x89HDF"},
    {"a NumPy array (npy)", export_table, "\x93NUMPY"},
    {"a Python pickle", export_table, "\x80\4\x95"},
    {"a Python pickle", export_table, "\x80\5\x95"},
    {"an SPSS file (sav)", export_table, "$FL2"},
    {"a Stata file (dta)", export_table, "<stata_dta>"},
    {"an Access database (mdb)", export_table, "Standard Jet DB", "\0"sv, 4},
    {"an Access database (accdb)", export_table, "Standard ACE DB", "\0"sv, 4},
    {"a DuckDB database", export_table, "DUCK", "\0\0\0"sv, 8},
    {"a PDF document", export_table, "%PDF-"},
    {"an RTF document", export_table, "{\\rtf"},
    {"a gzip file", extract_file, "\x1f\x8b"},
    {"a bzip2 file", extract_file, "BZh", "1AY&SY"},
    {"an xz file", extract_file, "\xfd\x37zXZ"},
    {"a Zstandard file", extract_file, "\x28\xb5\x2f\xfd"},
    {"a 7z archive", extract_file, "7z\xbc\xaf"},
    {"a tar archive", extract_file, "ustar", "\0\0\0"sv, 257},
};

// Matched against decoded text in lower case.
constexpr UnsupportedFormat unsupported_markup[]{
    {"an HTML page", export_table, "<", "<html"},
    {"an HTML page", export_table, "<!doctype html"},
    {"an HTML table", export_table, "<table"},
    {"an XML document", export_table, "<?xml"},
};

void reject_formats(std::span<const UnsupportedFormat> formats, std::string_view prefix, const fs::path& path) {
  for (const auto& [name, advice, magic, substring, magic_offset] : formats) {
    if (prefix.substr(std::min(magic_offset, prefix.size())).starts_with(magic) && prefix.contains(substring)) {
      throw BadInput("{} is {}, and only CSV, JSON and SQLite files can be imported; {}", path.string(), name, advice);
    }
  }
}

std::string read_prefix(const fs::path& path) {
  std::string prefix(megabyte, '\0');
  std::ifstream file(path, std::ios::binary);
  prefix.resize(static_cast<std::size_t>(file.read(prefix.data(), std::ssize(prefix)).gcount()));
  return prefix;
}

std::string_view skip_whitespace(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(whitespace), text.size()));
}

// The extension settles only what the content leaves open, so that malformed JSON gets a JSON error.
bool is_json(std::string_view text, const fs::path& path) {
  text = skip_whitespace(text);
  if (text.starts_with('[') || text.starts_with('{')) {
    // A CSV file may begin with a bracket too, as in "[id],name".
    const std::string_view second_tokens = text.starts_with('[') ? "{[]\"" : "\"'}";
    if (skip_whitespace(text.substr(1)).find_first_of(second_tokens) == 0) return true;
  }
  return is_one_of(to_lower_case(path.extension().string()), {".json", ".jsonl", ".ndjson"}) &&
         (text.empty() || text.contains('{') || text.starts_with('['));
}

}  // namespace

Table read_table(const Host& host, const fs::path& path, const ReadOptions& options) {
  // The size limit does not apply to a database, which may have other tables. A pipe can be read only once.
  std::error_code ignored;
  const bool is_regular = is_regular_file(path, ignored);
  std::string bytes = is_regular ? read_prefix(path) : host.read_file(path, max_table_bytes);
  reject_formats(unsupported_formats, bytes, path);
  if (bytes.starts_with("SQLite format 3\0"sv)) {
    if (!is_regular) throw BadInput("{} is a SQLite database, which cannot be read from a pipe", path.string());
    return read_sqlite(path, options.table_name, options.encoding);
  }
  if (is_regular) bytes = host.read_file(path, max_table_bytes);

  std::string text = decode_text(std::exchange(bytes, {}), options.encoding, path.string());
  reject_formats(unsupported_markup, to_lower_case(skip_whitespace(text).substr(0, 1000)), path);
  if (is_json(text, path)) return read_json(std::move(text), path.string(), options.table_name);
  if (!options.table_name.empty()) {
    throw BadInput("--table '{}' applies to SQLite and JSON files, and {} is CSV", options.table_name, path.string());
  }
  return read_csv(text, path.string(), options.separator);
}

}  // namespace dialgym::data
