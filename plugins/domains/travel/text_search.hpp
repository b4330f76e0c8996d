// The tools search_flights and search_hotels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <dialgym/text.hpp>

#include "travel/database.hpp"

namespace dialgym::travel {

inline constexpr std::array<std::string_view, 2> search_tool_names{"search_flights", "search_hotels"};

Tool make_search_tool(const Database& database, Subtask subtask);
// The matches in ascending order of price. Throws BadInput for an invalid argument.
std::string execute_search(const Database& database, Subtask subtask, const ToolCallView& call);

// Appends the searches that show the row, by those of its constraints that the dialogue has mentioned.
void add_offer_searches(const Database& database, Subtask subtask, RowId id, const DialogueHistory& history,
                        std::vector<ToolCall>& calls);
// By those of the items that are parameters of the subtask's search.
ToolCall make_constraint_search(const Database& database, Subtask subtask, std::span<const Item> items);

}  // namespace dialgym::travel
