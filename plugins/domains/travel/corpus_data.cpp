#include "travel/corpus_data.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <string_view>

#include <dialgym/error.hpp>
#include <dialgym/numbers.hpp>

namespace dialgym::travel {
namespace {

constexpr std::string_view signature = "dialgym-frames";
constexpr std::string_view format_version = "1";
constexpr std::uintmax_t max_megabytes = 128;

// Reads tab-separated records, one per line, whose first field is the record type.
class RecordReader {
 public:
  explicit RecordReader(const std::filesystem::path& file) : file_(file), stream_(file, std::ios::binary) {
    if (!stream_) throw BadInput("cannot read {}", file.string());
    if (std::filesystem::file_size(file) > max_megabytes << 20) {
      throw BadInput("{} is larger than the limit of {} MB", file.string(), max_megabytes);
    }
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw BadInput("{}, line {}: {}; run `dialgym data import frames FILE` again", file_.string(), line_number_, cause);
  }

  std::string read_record_type() {
    ++line_number_;
    if (!std::getline(stream_, line_)) fail("the file is truncated: it has no `end` record");
    if (line_.ends_with('\r')) line_.pop_back();
    offset_ = 0;
    return read_text();
  }

  bool has_field() const { return offset_ <= line_.size(); }

  std::string read_text() {
    if (!has_field()) fail("a field is missing");
    const std::size_t end = std::min(line_.find('\t', offset_), line_.size());
    const std::size_t start = std::exchange(offset_, end + 1);
    return line_.substr(start, end - start);
  }

  double read_number(double if_empty = 0) {
    const std::string field = read_text();
    const double value = field.empty() ? if_empty : parse_number<double>(field).value_or(-1);
    if (std::isnan(value) || value < 0 || value > 1e15) {
      fail(format_text("the field '{:.40}' is not a number from 0 to 1e15", field));
    }
    return value;
  }

  Strings read_remaining() {
    Strings fields;
    while (has_field()) fields.push_back(read_text());
    return fields;
  }

 private:
  std::filesystem::path file_;
  std::ifstream stream_;
  std::string line_;
  std::size_t line_number_ = 0, offset_ = 0;
};

Package read_package(RecordReader& reader) {
  return {reader.read_number(), reader.read_text(), reader.read_text(),     reader.read_text(), reader.read_text(),
          reader.read_text(),   reader.read_text(), reader.read_text(),     reader.read_text(), reader.read_text(),
          reader.read_number(), reader.read_text(), reader.read_remaining()};
}

RecordedSearch read_search(RecordReader& reader, std::size_t package_count) {
  RecordedSearch search{reader.read_text(), reader.read_text(), reader.read_number()};
  const double adults = reader.read_number(1);
  search.party = std::max(1.0, adults + reader.read_number());
  while (reader.has_field()) {
    search.results.push_back(static_cast<std::size_t>(reader.read_number()));
    if (search.results.back() >= package_count)
      reader.fail(
          format_text("package index {} is out of range: there are {} packages", search.results.back(), package_count));
  }
  return search;
}

}  // namespace

CorpusData read_corpus_data(const std::filesystem::path& file) {
  RecordReader reader(file);
  if (reader.read_record_type() != signature) reader.fail("bad signature: expected dialgym-frames");
  if (reader.read_text() != format_version) reader.fail("unsupported format version: expected 1");

  CorpusData corpus_data{file.string()};
  for (std::string kind; (kind = reader.read_record_type()) != "end";) {
    RecordedDialogue* const dialogue = corpus_data.dialogues.empty() ? nullptr : &corpus_data.dialogues.back();
    if (kind == "package") {
      corpus_data.packages.push_back(read_package(reader));
    } else if (kind == "dialogue") {
      corpus_data.dialogues.push_back({reader.read_text()});
    } else if (dialogue != nullptr && (kind == "user" || kind == "wizard")) {
      dialogue->turns.push_back({kind == "user"});
    } else if (dialogue != nullptr && !dialogue->turns.empty() && kind == "act") {
      dialogue->turns.back().acts.push_back({reader.read_text(), reader.read_remaining()});
    } else if (dialogue != nullptr && kind == "search") {
      dialogue->searches.push_back(read_search(reader, corpus_data.packages.size()));
    } else if (dialogue != nullptr && kind == "frame") {
      std::string key = reader.read_text();
      dialogue->last_frame.emplace_back(std::move(key), reader.read_text());
    } else {
      reader.fail(format_text("unexpected record type '{:.40}'", kind));
    }
  }
  return corpus_data;
}

void hold_out_users(CorpusData& corpus_data) {
  constexpr std::size_t held_out_interval = 3;
  std::map<std::string, std::size_t> counts;
  for (const RecordedDialogue& dialogue : corpus_data.dialogues) ++counts[dialogue.user];
  if (counts.size() < held_out_interval) {
    throw BadInput("{} has {} users; holding one out needs at least {}", corpus_data.source, counts.size(),
                   held_out_interval);
  }
  std::vector<std::pair<std::string, std::size_t>> users(counts.begin(), counts.end());
  std::ranges::stable_sort(users, std::greater{}, [](const auto& user) { return user.second; });
  std::map<std::string, bool> held_out;
  for (std::size_t rank = 0; rank < users.size(); ++rank) {
    held_out[users[rank].first] = rank % held_out_interval == held_out_interval - 1;
  }
  for (RecordedDialogue& dialogue : corpus_data.dialogues) dialogue.held_out = held_out[dialogue.user];
}

}  // namespace dialgym::travel
