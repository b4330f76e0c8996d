#include "demonstrations.hpp"

#include <algorithm>
#include <utility>

namespace dialgym::host {
namespace {

// 0 unless the agent has an integer option of this name.
std::size_t get_count_option(const Agent& agent, std::string_view name) {
  const dg_plugin& descriptor = agent.plugin().descriptor();
  const bool has_option = std::ranges::any_of(
      std::span(descriptor.options, descriptor.option_count),
      [&](const dg_option& option) { return option.name == name && option.type == DG_OPTION_INTEGER; });
  return has_option ? static_cast<std::size_t>(std::max(0.0, agent.options().number(name))) : 0;
}

}  // namespace

std::size_t get_demonstration_count(const Agent& agent, const Task& task) {
  if (!agent.pretrains() || task.corpus(false) != nullptr) return 0;
  const std::size_t count = get_count_option(agent, demonstrations_option);
  if (count > 0 && !task.has(DG_EXTENSION_EXPERT)) {
    throw BadInput("{} has no corpus, and no expert to demonstrate; try --set policy.{}=0", task.spec().id,
                   demonstrations_option);
  }
  return count;
}

std::size_t get_expert_dialogue_count(const Agent& agent, const Task& task) {
  const std::size_t count = agent.learns() ? get_count_option(agent, expert_dialogues_option) : 0;
  if (count > 0 && !task.has(DG_EXTENSION_EXPERT)) {
    throw BadInput("policy.{} is {}, but {} has no expert; expected 0", expert_dialogues_option, count, task.spec().id);
  }
  return count;
}

Demonstrations::Demonstrations(const Task& task, DialogueRange range) {
  for (const Action& action : task.spec().actions) {
    vocabulary_.push_back({action.name.c_str(), static_cast<std::int32_t>(vocabulary_.size())});
  }
  const auto add_sequence = [&](const Transitions& turns, const EnvInstance& /*instance*/) {
    for (const std::int32_t nearest : turns.actions) {
      if (nearest < 0 || std::cmp_greater_equal(nearest, vocabulary_.size())) {
        task.plugin().throw_contract_error(format_text("named {} as the action nearest to its expert's", nearest));
      }
      tokens_.push_back(nearest);
    }
    offsets_.push_back(tokens_.size());
  };
  ExpertActions expert;
  RolloutCollector(task).collect_rollouts(expert, range, records_, add_sequence, {});
}

dg_corpus Demonstrations::corpus() const {
  return {sizeof(dg_corpus),   vocabulary_.size(), vocabulary_.data(),
          offsets_.size() - 1, offsets_.data(),    tokens_.data()};
}

}  // namespace dialgym::host
