// Searches for the options of the policy fixed-order that succeed most often on a travel task, by simulated annealing.
// Usage: fixed-order-search TASK sequence|priority ITERATIONS ACTION..., where the actions are the initial order.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include <dialgym/format.hpp>

#include "platform/runtime/env/seeds.hpp"
#include "plugins/policies/fixed-order/action_order.hpp"
#include "travel/dialogue.hpp"
#include "travel/hard/dialogue.hpp"

namespace {

using namespace dialgym;
using fixed_order::ActionOrder;

constexpr std::uint64_t tuning_seed = 101;
constexpr std::size_t search_dialogues = 600;

class OrderSearch {
 public:
  OrderSearch(dialogue::TurnPipeline& environment, const TaskSpec& spec)
      : environment_(environment), observation_(spec.observation.width), mask_(spec.actions.size()) {}

  // On training dialogues first..first+count-1.
  double measure_success(const ActionOrder& order, std::size_t first, std::size_t count) {
    double successes = 0;
    for (std::size_t index = first; index < first + count; ++index) {
      environment_.reset(host::get_dialogue_seed(tuning_seed, host::Split::training, index), {observation_, mask_});
      std::size_t position = 0;
      Outcome outcome;
      while (!outcome.done) outcome = environment_.step(order.select_action(mask_, position), {observation_, mask_});
      successes += outcome.success ? 1 : 0;
    }
    return successes / static_cast<double>(count);
  }

  // The sample of dialogues changes regularly, so that the order does not overfit one.
  ActionOrder anneal(ActionOrder order, int iterations) {
    constexpr int resample_interval = 50;
    constexpr double initial_temperature = 0.002;
    constexpr double action_cost = 0.002;  // Keeps actions without an effect out of the order.
    std::size_t first = 0;
    double success = 0;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      if (iteration % resample_interval == 0)
        success = measure_success(order, first += search_dialogues, search_dialogues);
      const ActionOrder candidate = mutate_order(order);
      const double candidate_success = measure_success(candidate, first, search_dialogues);
      const double temperature = initial_temperature * (iterations - iteration) / iterations;
      const auto growth = static_cast<double>(std::ssize(candidate.actions) - std::ssize(order.actions));
      if (!random_.chance(std::exp((candidate_success - success - (action_cost * growth)) / temperature))) continue;
      order = candidate;
      success = candidate_success;
    }
    return order;
  }

 private:
  // Removes, inserts, repeats or moves one action.
  ActionOrder mutate_order(ActionOrder order) {
    std::vector<std::int32_t>& actions = order.actions;
    const std::size_t kind = random_.below(4);
    const auto chosen = actions.begin() + static_cast<std::ptrdiff_t>(random_.below(actions.size()));
    const std::int32_t action = kind == 1 ? static_cast<std::int32_t>(random_.below(mask_.size())) : *chosen;
    if ((kind == 0 || kind == 3) && actions.size() > 1) actions.erase(chosen);
    if (kind != 0)
      actions.insert(actions.begin() + static_cast<std::ptrdiff_t>(random_.below(actions.size() + 1)), action);
    return order;
  }

  dialogue::TurnPipeline& environment_;
  std::vector<float> observation_;
  std::vector<std::uint8_t> mask_;
  Random random_{tuning_seed};
};

template <class Environment>
void run_search(const travel::Task& task, const ActionOrder& initial_order, int iterations) {
  constexpr std::size_t validation_first = 1'000'000'000, validation_dialogues = 10'000;
  Environment environment(task);
  OrderSearch search(environment, task.spec());
  const ActionOrder order = search.anneal(initial_order, iterations);
  for (const std::int32_t action : order.actions) std::cout << task.spec().actions[action].name << ' ';
  std::cout << format_text("\nsuccess on new dialogues: {:.3f}\n",
                           search.measure_success(order, validation_first, validation_dialogues));
}

}  // namespace

int main(int argument_count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + argument_count);
  if (words.size() < 4 || (words[1] != "sequence" && words[1] != "priority")) {
    throw std::invalid_argument("usage: fixed-order-search TASK sequence|priority ITERATIONS ACTION...");
  }
  const char* const directory = std::getenv("DIALGYM_DATA");
  const travel::TaskSource source = travel::find_task(words[0], {directory == nullptr ? "." : directory});
  const travel::Task task(source, source.is_hard ? travel::default_hard_error_rate : travel::default_error_rate);
  ActionOrder order{.is_priority = words[1] == "priority"};
  for (const std::string& name : std::span(words).subspan(3)) {
    const auto found = std::ranges::find(task.spec().actions, name, &Action::name);
    if (found == task.spec().actions.end()) throw std::invalid_argument("unknown action " + name);
    order.actions.push_back(static_cast<std::int32_t>(found - task.spec().actions.begin()));
  }
  (source.is_hard ? run_search<travel::hard::Dialogue> : run_search<travel::Dialogue>)(task, order,
                                                                                       std::stoi(words[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
