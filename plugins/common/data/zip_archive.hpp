#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dialgym::data {

// The first entry called `entry_name`, in any directory of `zip`. Throws BadInput, beginning with `zip_name`, if there
// is none, if it exceeds `max_size` bytes, or if the archive is corrupt.
std::string extract_zip_entry(std::string_view zip, std::string_view zip_name, std::string_view entry_name,
                              std::size_t max_size);

}  // namespace dialgym::data
