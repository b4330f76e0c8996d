// The host's copies of a plugin's function tables, which may be of any released size.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/abi/plugin.h>

namespace dialgym::host {

// A table is its size in bytes, then function pointers.
struct TableLayout {
  std::size_t required_count;  // The functions of its first release, which every plugin sets.
  std::size_t size;            // sizeof the table in this host's headers.
};

// Has the size of the host's table. Functions that were added after the plugin was built are null.
using FunctionTable = std::vector<void*>;

// Empty if `table` is null, or lacks a required function.
std::optional<FunctionTable> copy_function_table(const void* table, TableLayout layout);

TableLayout get_table_layout(dg_plugin_kind kind);

// The extensions of a plugin or of a task. Those that this host does not know are left out.
class ExtensionSet {
 public:
  // An extension replaces one of the same id; with `allow_removal`, null functions remove it.
  // Throws std::invalid_argument for an incomplete one.
  void add(std::span<const dg_extension> extensions, bool allow_removal);

  // Null if there is none.
  template <class Functions>
  const Functions* find(std::string_view id) const {
    const auto entry = tables_.find(id);
    return entry == tables_.end() ? nullptr : reinterpret_cast<const Functions*>(entry->second.data());
  }

 private:
  std::map<std::string, FunctionTable, std::less<>> tables_;
};

}  // namespace dialgym::host
