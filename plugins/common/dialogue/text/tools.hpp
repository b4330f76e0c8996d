// What the domains' tools share: the parsing of arguments, search results, and the common tools.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/text.hpp>

#include "dialogue/vocabulary.hpp"

namespace dialgym::dialogue {

inline constexpr std::size_t rows_per_page = 5;

// The sentences that end every system prompt. `has_noise` adds one on n-best lists.
std::string get_common_instructions(bool has_noise);

// request(slot) and confirm(slot, value).
std::vector<Tool> make_question_tools(const std::vector<std::string>& slot_names);
// reqmore() and bye().
std::vector<Tool> make_closing_tools(dg_tool_kind kind = DG_TOOL_ACT);

// These ignore letter case. They throw BadInput with the most similar choice.
SlotId parse_slot_among(std::string_view name, std::span<const SlotId> slots, const Vocabulary& vocabulary);
Value parse_value(std::string_view text, const SlotVocabulary& slot);

// The value of the last item that states `slot`, or null.
const char* find_last_value(std::span<const dg_act_item> items, std::string_view slot);
bool contains_value(std::span<const dg_act_item> items, std::string_view slot, std::string_view value);

// Appends `search`. If its match of that index is not on the first page, also appends the search for its page.
void add_search_calls(ToolCall search, std::string_view page_parameter, std::size_t match_index,
                      std::vector<ToolCall>& calls);

// One page of the rows that match a search.
class SearchResult {
 public:
  SearchResult(const ToolCallView& call, std::string_view page_parameter);

  void add_column(std::string_view name);
  // Counts a match. Returns whether it is on the page, in which case its cells must follow.
  bool add_match();
  void add_cell(std::string_view text);
  // Throws BadInput if the page is past the last.
  std::string format() const;

 private:
  std::size_t page_;
  std::size_t match_count_ = 0;
  std::string table_;
};

}  // namespace dialgym::dialogue
