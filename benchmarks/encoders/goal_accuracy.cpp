// Prints the joint goal accuracy of a saved run's tracker and of the task's own, on the run's test dialogues, and on
// the same dialogues without two of the simulator's habits.
//
//   goal-accuracy RUN_DIRECTORY [TASK...]
#include "plugins/encoders/neural-tracker/goal_accuracy.hpp"

#include <exception>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "platform/console/installation.hpp"

int main(int argument_count, char** arguments) try {
  using namespace dialgym;
  constexpr std::size_t dialogue_count = 2'000;
  const std::vector<std::pair<const char*, host::InputShift>> shifts{
      {"as simulated", {}}, {"without untracked items", {true, false}}, {"and with values exchanged", {true, true}}};
  if (argument_count < 2) throw BadInput("usage: goal-accuracy RUN_DIRECTORY [TASK...]");
  host::Registry registry = host::open_registry();
  const host::SavedRun saved(arguments[1]);
  std::vector<std::string> tasks(arguments + 2, arguments + argument_count);
  if (tasks.empty()) tasks.emplace_back();
  for (const std::string& task : tasks) {
    const auto system = host::DialogueSystem::load(registry, saved, task);
    if (!system->encoder().tracks() || !system->encoder().plugin().needs(DG_NEEDS_CLEAN_TARGET)) {
      throw BadInput("the encoder of {} is {}; expected a tracker that trains on clean targets", arguments[1],
                     system->config().encoder);
    }
    for (const auto& [name, shift] : shifts) {
      const auto [encoder, focus] = host::measure_goal_accuracy(*system, system->config().seed, dialogue_count, shift);
      std::cout << format_text("{}, {}: all turns {:.1f}% (task's tracker {:.1f}%), last turn {:.1f}% ({:.1f}%)\n",
                               system->config().task, name, 100 * encoder.all_turns, 100 * focus.all_turns,
                               100 * encoder.last_turn, 100 * focus.last_turn);
    }
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
