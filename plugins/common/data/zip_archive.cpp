#include "zip_archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <memory>

#include <dialgym/error.hpp>

namespace dialgym::data {

std::string extract_zip_entry(std::string_view zip, std::string_view zip_name, std::string_view entry_name,
                              std::size_t max_size) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
  const auto make_error = [&](std::string_view position) {
    const char* const cause = archive_error_string(reader.get());
    return BadInput("{} is truncated or corrupt, {}: {}", zip_name, position,
                    cause == nullptr ? "unexpected end of file" : cause);
  };
  archive_read_support_format_zip(reader.get());
  if (archive_read_open_memory(reader.get(), zip.data(), zip.size()) != ARCHIVE_OK) throw make_error("at its start");

  constexpr std::size_t max_entries = 1000;
  for (std::size_t entry_number = 1;; ++entry_number) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status == ARCHIVE_EOF) throw BadInput("{} contains no {}", zip_name, entry_name);
    if (status < ARCHIVE_WARN) throw make_error(dialgym::format_text("before its entry {}", entry_number));
    if (entry_number > max_entries)
      throw BadInput("{} contains no {} in its first {} entries", zip_name, entry_name, max_entries);
    const char* const name = archive_entry_pathname(entry);
    const std::string_view path = name == nullptr ? "" : name;
    if (path.substr(path.rfind('/') + 1) == entry_name) break;
  }

  std::string bytes;
  bytes.reserve(max_size);  // Untouched pages use no memory.
  std::array<char, 1 << 16> block;
  for (la_ssize_t count = 0; (count = archive_read_data(reader.get(), block.data(), block.size())) != 0;) {
    if (count < 0) throw make_error(dialgym::format_text("after {} bytes of {}", bytes.size(), entry_name));
    if (bytes.size() + static_cast<std::size_t>(count) > max_size) {
      throw BadInput("{}: {} is larger than the limit of {} MB", zip_name, entry_name, max_size >> 20);
    }
    bytes.append(block.data(), static_cast<std::size_t>(count));
  }
  return bytes;
}

}  // namespace dialgym::data
