// Any input is rejected, or gives an act that survives a round trip through text. A dialogue then steps by that act,
// or rejects it and does not change.
#include <dialgym/error.hpp>

#include "fuzzing/target.hpp"
#include "test_tasks.hpp"

namespace dialgym::fuzzing {
namespace {

// Whether the dialogue has ended.
bool step_or_reject(slot_filling::TestEnvironment& environment, std::string_view act) {
  bool is_valid = true;
  try {
    environment.dialogue.validate_act(act);
  } catch (const BadInput&) {
    is_valid = false;
  }
  const slot_filling::Dialogue before = environment.dialogue;
  try {
    const Outcome outcome = environment.step_act(act);
    require(is_valid, "step_act accepts only what validate_act accepts");
    environment.dialogue.read_turn_acts();
    return outcome.done;
  } catch (const BadInput&) {
    require(!is_valid, "step_act accepts all that validate_act accepts");
    require(before.turn_count() == environment.dialogue.turn_count() &&
                before.user().has_same_state(environment.dialogue.user()),
            "a rejected act changes nothing");
    return false;
  }
}

}  // namespace

std::string name() { return "act"; }

std::vector<std::string> examples() {
  return {"bye",
          R"(inform(type="thing",a="2, 3",="dontcare"))",
          " Request ( GRÖßE ) ",
          "select(a=none,a=dontcare)",
          "confirm(near=\"'1'\")",
          "inform(name=joe's,note 1='')",
          "inform(name=none,name=no row)",
          "inform(name=none, name!=joe's,a=dontcare,b=dontcare,c=dontcare,d=dontcare,e=dontcare)",
          "inform(name=none,a=none,b=none,c=none,d=none,e=none)",
          R"x(inform(name="the \"a, b\" (c\\d)"))x"};
}

bool accepts(std::string_view input) {
  static const slot_filling::Task task(slot_filling::make_irregular_source("env3"));
  const dialogue::Vocabulary& vocabulary = task.domain.vocabulary;
  dialogue::Act act;
  try {
    act = dialogue::parse_act(input, vocabulary);
  } catch (const BadInput&) {
    return false;
  }
  // An unknown value is written as "?", which this domain has as a cell.
  require(std::ranges::contains(act.items, dialogue::unknown_value, &dialogue::Item::value) ||
              dialogue::parse_act(format_act(act, vocabulary), vocabulary) == act,
          "an act survives being written");

  slot_filling::TestEnvironment environment(task);
  environment.reset(input.size());
  for (bool is_done = environment.step_act("inform(name=joe's)").done; !is_done;) {
    is_done = step_or_reject(environment, input) || environment.step(DG_ACTION_EXPERT).done;
  }
  return true;
}

}  // namespace dialgym::fuzzing
