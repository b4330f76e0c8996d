// The parts of the data file, as lines of tab-separated fields.
#pragma once

#include <string>
#include <string_view>

#include "multiwoz/data/upstream.hpp"

namespace dialgym::multiwoz {

// `archive` is the content of data.zip.
std::string extract_archive_file(std::string_view archive, std::string_view name);

// Both databases, and the taxi's car types.
std::string format_database_records(const UpstreamReader& read_upstream, std::string_view archive);
// The goal model, and the tracker's normalisation of its values.
std::string format_goal_records(const UpstreamReader& read_upstream);
// The vocabularies, the item limit and the dialogues.
std::string format_corpus_records(std::string_view archive);

}  // namespace dialgym::multiwoz
