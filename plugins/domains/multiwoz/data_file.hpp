// The file that `dialgym data` derives from ConvLab-3's data, and that tasks read. docs/formats.md has its records.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <boost/crc.hpp>
#include <dialgym/format.hpp>

namespace dialgym::multiwoz {

inline constexpr std::string_view data_file_path = "multiwoz/data.tsv";  // Relative to a data directory.
inline constexpr std::size_t max_data_file_size = 16 << 20;
inline constexpr std::string_view data_commands =
    "run `dialgym data get multiwoz`, or `dialgym data import multiwoz DIRECTORY` on a copy of ConvLab-3";

// The file's first line: its format, and the CRC-32 of all other lines.
inline std::string format_data_header(std::string_view records) {
  boost::crc_32_type crc;
  crc.process_bytes(records.data(), records.size());
  return format_text("dialgym-multiwoz\t1\t{:08x}\n", crc.checksum());
}

inline std::string_view get_data_records(std::string_view text) { return text.substr(text.find('\n') + 1); }

inline bool is_data_intact(std::string_view text) {
  return text.starts_with(format_data_header(get_data_records(text)));
}

// Removes a UTF-8 byte-order mark and carriage returns, as a checkout or an editor on Windows adds them.
inline void normalize_text_file(std::string& text) {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::erase(text, '\r');
}

}  // namespace dialgym::multiwoz
