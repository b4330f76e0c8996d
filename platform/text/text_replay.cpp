#include "text_replay.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include "platform/runtime/env/environment.hpp"

namespace dialgym::host {
namespace {

// Calls `visit` after the reset, and after each step that was not wasted.
void replay_turns(const Task& task, std::uint64_t seed, const ActionSequence& actions,
                  const std::function<void(const EnvInstance&)>& visit) {
  Environment replica(task);
  replica.reset(seed);
  visit(replica.instance());
  for (const ActionView action : actions) {
    const std::size_t masked_count = replica.record().masked_count;
    replica.step(action);
    // A set only loses its masked members.
    if (replica.record().masked_count == masked_count || std::holds_alternative<ActionSet>(action)) {
      visit(replica.instance());
    }
  }
}

bool has_system_act(const EnvInstance& environment) { return environment.record().actions.size() > 0; }

// Copies the items of each turn, which an environment keeps only until its next step.
class HistoryBuffer {
 public:
  void add_turn(const dg_turn_acts& turn) {
    add_items(turn.system_act, system_items_);
    std::vector<dg_act> nbest(turn.nbest, turn.nbest + turn.hypothesis_count);
    std::ranges::stable_sort(nbest, {}, &dg_act::score);
    for (const dg_act& act : nbest) add_items(act, heard_items_);
  }

  dg_dialogue_history to_abi() const {
    return {system_items_.size(), system_items_.data(), heard_items_.size(), heard_items_.data()};
  }

 private:
  void add_items(const dg_act& act, std::vector<dg_act_item>& items) {
    const auto intern = [&](const char* text) { return text == nullptr ? text : texts_.emplace(text).first->c_str(); };
    for (const auto [type, slot, value, negated] : std::span(act.items, act.item_count)) {
      items.push_back({intern(type), intern(slot), intern(value), negated});
    }
  }

  std::set<std::string> texts_;
  std::vector<dg_act_item> system_items_, heard_items_;
};

}  // namespace

std::vector<std::string> list_system_acts(const Task& task, std::uint64_t seed, const ActionSequence& actions) {
  std::vector<std::string> acts;
  replay_turns(task, seed, actions, [&](const EnvInstance& replica) {
    if (has_system_act(replica)) acts.emplace_back(replica.read_turn_acts().system_act.text);
  });
  return acts;
}

Json convert_to_tool_calls(const TextInterface& text, const EnvInstance& environment, std::string_view act) {
  HistoryBuffer history;
  std::set<std::string> earlier_calls;
  replay_turns(text.task(), environment.script().seed, environment.record().actions, [&](const EnvInstance& replica) {
    const dg_turn_acts turn = replica.read_turn_acts();
    if (has_system_act(replica)) {
      for (const Json& call : text.convert_act(turn.system_act.text, history.to_abi())) {
        earlier_calls.insert(dump_json(call));
      }
    }
    history.add_turn(turn);
  });
  Json calls = Json::array();
  for (Json& call : text.convert_act(act, history.to_abi())) {
    const bool is_skipped = text.is_search(call) && earlier_calls.contains(dump_json(call));
    if (!is_skipped) calls.push_back(std::move(call));
  }
  return calls;
}

Json convert_to_act_calls(const TextInterface& text, std::string_view act) {
  Json calls = text.convert_act(act, {});
  std::erase_if(calls.get_ref<Json::array_t&>(), [&](const Json& call) { return text.is_search(call); });
  return calls;
}

void add_transcript_text(const TextInterface& text, const EnvInstance& environment, Json& transcript) {
  Json& turns = transcript.at("turns");
  std::size_t turn_index = 0;
  replay_turns(text.task(), environment.script().seed, environment.record().actions, [&](const EnvInstance& replica) {
    if (turn_index > 0 && turn_index <= turns.size()) {
      turns[turn_index - 1]["tool_calls"] = convert_to_act_calls(text, replica.read_turn_acts().system_act.text);
    }
    if (replica.running() && turn_index < turns.size()) {
      std::string words;
      text.render_turn(replica, words);
      turns[turn_index]["text"] = std::move(words);
    }
    ++turn_index;
  });
}

}  // namespace dialgym::host
