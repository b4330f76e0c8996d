// A domain's ontology and rows as strings, before interning.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace dialgym::slot_filling {

inline constexpr std::size_t max_rows = 50'000;
inline constexpr std::size_t max_constraint_slots = 24;
inline constexpr std::size_t max_constraint_values = 10'000;
inline constexpr std::size_t max_cell_bytes = 4096;

// The cell of an unknown value.
inline constexpr const char* not_available_text = "not available";

using Strings = std::vector<std::string>;

struct InformableSlot {
  std::string name;
  Strings values{};
};

// Normalized: `requestable` lists every slot once, and each `system_requestable` slot is informable and not `name`.
// An informable slot has distinct values and at least one; they and its cells are trimmed and in lower case.
struct DomainData {
  std::string rules_source, rows_source;  // File names for error messages.
  std::string type;
  std::vector<InformableSlot> informable{};
  Strings system_requestable{};
  Strings requestable{};
  Strings methods{"none", "byconstraints", "byname", "finished", "byalternatives", "restart"};
  Strings discourse_acts{"ack", "hello", "none", "repeat", "silence", "thankyou"};
  std::vector<Strings> rows{};  // A cell for each requestable slot.
  Strings files{};              // The files that determine the above.
  bool merges_rows = false;     // Whether the rows with one name are one entity, which has the values of them all.
  bool is_public = false;       // Whether the ontology allows reports to show the data.
};

// Reads and normalizes a PyDial ontology and database. `name` is the default type and table. Throws BadInput.
DomainData read_domain(std::string_view name, const std::filesystem::path& rules,
                       const std::filesystem::path& database);

// Invented restaurants, about as many as Cambridge's.
DomainData make_demo_domain();

}  // namespace dialgym::slot_filling
