#include "live_dialogue.hpp"

#include <utility>

#include <nlohmann/json.hpp>

#include <dialgym/abi/transcript.h>

#include "platform/runtime/support/json.hpp"

namespace dialgym::host {
namespace {

// The system's first act in a simulated dialogue. Empty, which asks for the domain's own, if the task has no
// transcripts.
std::string get_simulated_opening_act(const Task& task) {
  if (!task.has(DG_EXTENSION_TRANSCRIPT)) return "";
  return parse_json(task.transcript({}, false), "the transcript").at("turns").at(0).at("system");
}

dg_ignored_sink make_ignored_sink(std::vector<IgnoredInput>& ignored) {
  return {&ignored, [](void* context, std::size_t hypothesis_index, const char* text, const char* reason) {
            static_cast<std::vector<IgnoredInput>*>(context)->push_back({hypothesis_index, text, reason});
          }};
}

}  // namespace

void LiveDialogue::check_task(const Task& task) {
  task.require(task.spec().is_multi_binary ? DG_EXTENSION_LIVE : DG_EXTENSION_REPLAY, "a dialogue with a real user");
}

LiveDialogue::LiveDialogue(std::shared_ptr<const DialogueSystem> system, std::size_t dialogue)
    : session_(std::move(system)) {
  check_task(session_.task());
  if (session_.has_live_extension()) {
    session_.begin_live(dialogue);
    system_act_ = environment().instance().read_reply(end_reason_);
  } else {
    session_.begin_replay(dialogue);
    system_act_ = get_simulated_opening_act(session_.task());
  }
}

std::vector<IgnoredInput> LiveDialogue::respond(std::span<const dg_hypothesis> nbest, bool require_usable) {
  if (end_reason_ != DG_END_NONE) throw BadInput("the dialogue has ended; start another one");
  std::vector<IgnoredInput> ignored;
  if (!session_.has_live_extension()) {
    respond_strictly(nbest);
    return ignored;
  }
  Environment& environment = session_.environment();
  environment.instance().hear_live(nbest, require_usable, make_ignored_sink(ignored),
                                   environment.buffers().get_view(0));
  // As in a simulated dialogue, the policy decides again after an action that wasted its turn.
  for (bool is_wasted = true; is_wasted && environment.running();) {
    const auto masked_count = environment.record().masked_count;
    const ActionView action = session_.select_action();
    environment.step(action);
    is_wasted = environment.record().masked_count != masked_count && !std::holds_alternative<ActionSet>(action);
  }
  system_act_ = environment.instance().read_reply(end_reason_);
  return ignored;
}

// After an action that wastes its turn, the system repeats its previous act.
void LiveDialogue::respond_strictly(std::span<const dg_hypothesis> nbest) {
  session_.environment().hear(system_act_, nbest);
  if (auto act = session_.reply(session_.select_action())) system_act_ = *std::move(act);
  if (++strict_turn_count_ == session_.task().spec().max_turns) end_reason_ = DG_END_TURN_LIMIT;
}

std::string LiveDialogue::get_help(const std::string& slot) const {
  if (session_.has_live_extension()) return environment().instance().get_help(slot);
  return format_text("`dialgym describe {} --json` lists the slots and values.\n", session_.task().spec().id);
}

}  // namespace dialgym::host
