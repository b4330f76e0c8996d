// A task's text and tools: the calls into the extension of abi/text.h.
#pragma once

#include <expected>
#include <memory>
#include <string>
#include <string_view>

#include "platform/runtime/env/env_instance.hpp"
#include "tool_json.hpp"

namespace dialgym::host {

// Immutable, so threads can share it. `task` must outlive it.
class TextInterface {
 public:
  // Throws BadInput if the task has no text mode, or if its phrasings are invalid.
  explicit TextInterface(const Task& task);

  const Task& task() const { return *task_; }
  const dg_text_spec& spec() const { return *spec_; }
  Tools tools() const { return {spec_->tools, spec_->tool_count}; }

  // Appends the user's last turn. Its phrasing depends on the dialogue's seed and the number of steps alone.
  void render_turn(const EnvInstance& environment, std::string& words) const;
  // A search's text or an act, or else the domain's message for the agent.
  std::expected<std::string, std::string> call_tool(const ParsedToolCall& call) const;
  // A JSON list of the calls for `act`, which starts with its searches. Throws BadInput for an invalid act.
  Json convert_act(std::string_view act, const dg_dialogue_history& history) const;
  // Whether an entry of that list is a search.
  bool is_search(const Json& call) const;

 private:
  void validate_spec() const;

  const Task* task_;
  const dg_text_functions* functions_;
  std::unique_ptr<dg_text, void (*)(dg_text*)> handle_;
  const dg_text_spec* spec_ = nullptr;
};

}  // namespace dialgym::host
