// The parts of a Frames-style corpus that the tasks use. Dates are YYYY-MM-DD, so they sort as strings.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace dialgym::travel {

using Strings = std::vector<std::string>;

struct Package {
  double price = 0;  // For the party of the search that found it.
  std::string origin, destination, seat;
  std::string start_date, arrive_date, leave_date, end_date, departure_time;
  std::string hotel;
  double stars = 0;
  std::string rating;
  Strings amenities{};
};

struct RecordedSearch {
  std::string start_date, end_date;  // Empty if not given.
  double budget = 0;                 // 0 if not given.
  double party = 1;
  std::vector<std::size_t> results{};  // Indices of packages.
};

struct RecordedAct {
  std::string name;
  Strings keys{};
};

struct RecordedTurn {
  bool by_user = true;
  std::vector<RecordedAct> acts{};
};

struct RecordedDialogue {
  std::string user;
  std::vector<RecordedTurn> turns{};
  std::vector<RecordedSearch> searches{};
  std::vector<std::pair<std::string, std::string>> last_frame{};  // The keys and values of the last active frame.
  bool held_out = false;
};

struct CorpusData {
  std::string source;
  std::vector<Package> packages{};
  std::vector<RecordedDialogue> dialogues{};
};

// Reads what `dialgym data import frames` wrote. Throws BadInput for anything else.
CorpusData read_corpus_data(const std::filesystem::path& file);
// A deterministic synthetic corpus.
CorpusData make_demo_corpus_data();
// Holds out the dialogues of every third user, with users sorted by descending dialogue count.
void hold_out_users(CorpusData& corpus_data);

}  // namespace dialgym::travel
