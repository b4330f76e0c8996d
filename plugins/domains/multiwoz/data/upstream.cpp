#include "multiwoz/data/upstream.hpp"

#include "data/zip_archive.hpp"
#include "multiwoz/data/records.hpp"
#include "multiwoz/data_file.hpp"

namespace dialgym::multiwoz {

std::string extract_archive_file(std::string_view archive, std::string_view name) {
  constexpr std::size_t max_size = 256 << 20;
  return data::extract_zip_entry(archive, "data.zip", name, max_size);
}

std::string derive_data_file(const UpstreamReader& read_upstream) {
  const std::string archive = read_upstream("data/unified_datasets/multiwoz21/data.zip");
  std::string records = format_database_records(read_upstream, archive);
  records += format_goal_records(read_upstream);
  records += format_corpus_records(archive);
  return format_data_header(records) + records;
}

}  // namespace dialgym::multiwoz
