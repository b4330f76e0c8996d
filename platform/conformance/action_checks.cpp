#include "action_checks.hpp"

#include <algorithm>

#include <dialgym/policy.hpp>

#include "platform/runtime/env/environment.hpp"

namespace dialgym::host {
namespace {

// Throws unless the finished dialogue of `environment` replays from its record.
void check_record_replays(Environment& environment, std::uint64_t seed) {
  Environment replayed(environment.task());
  if (!replayed.play(seed, environment.record().actions) || replayed.record().reward != environment.record().reward) {
    environment.task().plugin().throw_contract_error(format_text(
        "gave another dialogue for seed {} and the actions {:.200}", seed, environment.record().actions.to_text()));
  }
}

void check_turn_acts(const Task& task, const dg_turn_acts& turn) {
  const auto is_complete = [](const dg_act& act) {
    return act.text != nullptr && act.score >= 0 && act.item_count > 0 &&
           !std::ranges::contains(std::span(act.items, act.item_count), nullptr, &dg_act_item::type);
  };
  if (!is_complete(turn.system_act) ||
      !std::ranges::all_of(std::span(turn.nbest, turn.hypothesis_count), is_complete)) {
    task.plugin().throw_contract_error("returned an act without its text, a score, or an item with a type");
  }
}

void check_query(const Task& task) {
  const TaskDatabase database(task.get_database());
  try {
    database.query({{"no such column", "value"}});
  } catch (const BadInput&) {
    return;
  }
  task.plugin().throw_contract_error("accepted a query with an unknown column");
}

}  // namespace

void check_action_sets(const Task& task, const Trace& trace) {
  if (!task.spec().is_multi_binary) return;
  Environment environment(task);
  environment.reset(trace.seed);
  for (std::size_t turn = 0; turn < trace.actions.size(); ++turn) {
    environment.step(ActionSet(&trace.actions[turn], 1));
    if (!std::ranges::equal(environment.observation(), trace.steps[turn + 1].observation)) {
      task.plugin().throw_contract_error("returned different observations for an index and for the set of that index");
    }
  }
  Random random(trace.seed);
  for (environment.reset(trace.seed); environment.running();) {
    std::vector<std::int32_t> indexes(random.below(5));
    for (std::int32_t& index : indexes) index = random_action(environment.mask(), random);
    std::ranges::sort(indexes);
    indexes.erase(std::ranges::unique(indexes).begin(), indexes.end());
    environment.step(ActionSet(indexes));
  }
  check_record_replays(environment, trace.seed);
}

// The act that a summary action made is the next turn's system act, so a second environment can step by it.
void check_acts(const Task& task, const Trace& trace) {
  check_query(task);
  Environment by_index(task);
  Environment by_act(task);
  by_index.reset(trace.seed);
  by_act.reset(trace.seed);
  for (const std::int32_t action : trace.actions) {
    check_turn_acts(task, by_index.instance().read_turn_acts());
    if (!by_act.instance().find_act_error(")(=,")) task.plugin().throw_contract_error("accepted a malformed act");
    const float reward = by_index.step(action).reward;
    if (!by_index.running()) return;
    const std::string_view act = by_index.instance().read_turn_acts().system_act.text;
    if (const auto error = by_act.instance().find_act_error(act)) {
      task.plugin().throw_contract_error(format_text("rejects its own act {}: {}", act, *error));
    }
    if (by_act.step(act).reward != reward || !std::ranges::equal(by_act.observation(), by_index.observation())) {
      task.plugin().throw_contract_error(format_text("responded differently to an action and to its act {}", act));
    }
  }
}

// Supplies the task's own belief at even turns, and noise at odd ones.
void check_belief_input(const Task& task, const Trace& trace) {
  task.require(DG_EXTENSION_ACTS, DG_EXTENSION_BELIEF_INPUT);
  Environment environment(task);
  Random random(trace.seed);
  for (environment.reset(trace.seed); environment.running();) {
    std::vector belief(std::from_range, environment.observation());
    if (environment.record().actions.size() % 2 == 1) {
      for (float& entry : belief) entry = random.below(8) == 0 ? static_cast<float>(random.below(300)) / 100 - 1 : 0;
    }
    environment.instance().supply_belief({belief, environment.buffers().get_view(0).mask});
    environment.step(random_action(environment.mask(), random));
  }
  if (environment.record().masked_count > 0) task.plugin().throw_contract_error("resolved an action to an invalid act");
  check_record_replays(environment, trace.seed);
}

}  // namespace dialgym::host
