#include "agent.hpp"

#include <ranges>

#include <dialgym/abi/expert.h>

namespace dialgym::host {
namespace {

// A domain with several action spaces lists them as the choices of its option `action_space`.
std::string suggest_action_spaces(const Task& task) {
  std::string suggestion;
  for (const Option& option : get_option_schema(task.plugin())) {
    if (option.name != "action_space") continue;
    for (const auto part : std::views::split(option.choices, '|')) {
      const std::string_view choice(part);
      if (choice == task.options().text(option.name)) continue;
      suggestion += format_text("{} --set task.{}={}", suggestion.empty() ? "; try" : " or", option.name, choice);
    }
  }
  return suggestion;
}

}  // namespace

Agent::Agent(Plugin source, OptionValues values, const Task& task, const dg_layout& features, std::uint64_t seed)
    : Instance(std::move(source), std::move(values)),
      learning_(plugin().extension<dg_learning_functions>(DG_EXTENSION_LEARNING)) {
  if (plugin().needs(DG_NEEDS_EXPERT)) {
    if (!plugin().is_builtin()) {
      throw BadInput("{} asks for the domain's expert, which only a built-in policy may use", plugin().title());
    }
    task.require(DG_EXTENSION_EXPERT, plugin().title());
  }
  if (plugin().needs(DG_CHOOSES_ACTS)) task.require(DG_EXTENSION_ACTS, plugin().title());
  if (task.spec().is_multi_binary && !plugin().needs(DG_CHOOSES_SETS | DG_CHOOSES_ACTS | DG_NEEDS_EXPERT)) {
    throw BadInput("{} chooses one action at each step, but {} takes a set of actions{}", plugin().title(),
                   task.spec().id, suggest_action_spaces(task));
  }
  create(task, features, seed);
}

std::size_t Agent::dialogues_per_update() const {
  const std::size_t count = learning_->dialogues_per_update(handle());
  if (count == 0) plugin().throw_contract_error("asks for an update every 0 dialogues");
  return count;
}

std::vector<MetricValues> Agent::pretrain(const dg_corpus& corpus) {
  const auto* pretraining = plugin().extension<dg_pretraining_functions>(DG_EXTENSION_PRETRAINING);
  return pretraining == nullptr ? std::vector<MetricValues>{} : call_with_metric_points(pretraining->pretrain, &corpus);
}

}  // namespace dialgym::host
