// The spec: the slots, the observation's labels and groups, and the actions.
#include <algorithm>

#include <dialgym/abi/action_sets.h>
#include <dialgym/abi/belief_roles.h>
#include <dialgym/abi/nearest_sets.h>
#include <dialgym/abi/tracking.h>
#include <dialgym/format.hpp>

#include "multiwoz/dialogue.hpp"
#include "multiwoz/task.hpp"

namespace dialgym::multiwoz {
namespace {

using Labels = std::vector<std::string>;

std::int32_t get_subtask(Domain domain) {
  return domain == Domain::general ? std::int32_t{DG_NONE} : std::to_underlying(domain);
}

void add_slots(TaskSpec& spec, PerDomain<PerSlot<std::int32_t>>& slot_indexes) {
  for (PerSlot<std::int32_t>& indexes : slot_indexes.elements) indexes.elements.fill(DG_NONE);
  for (const Domain domain : task_domains) {
    const DomainSchema& schema = schemas[domain];
    spec.subtasks.emplace_back(schema.name);
    for (std::size_t index = 0; index < slot_count; ++index) {
      const auto slot = static_cast<Slot>(index);
      const bool is_belief_slot = std::ranges::contains(schema.belief_slots, slot);
      if (!is_belief_slot && !schema.readable_slots.contains(slot)) continue;
      slot_indexes[domain][slot] = static_cast<std::int32_t>(spec.slots.size());
      spec.slots.push_back({format_slot_name(domain, slot), get_subtask(domain), is_belief_slot});
    }
  }
}

Labels list_tuple_labels(std::string_view speaker, const TupleVocabulary& tuples) {
  Labels labels;
  for (std::size_t index = 0; index < tuples.size(); ++index) {
    labels.push_back(format_text("{}:{}", speaker, tuples.format_name(index)));
  }
  return labels;
}

// ConvLab-3's state vector.
void add_state_groups(const Model& model, Layout& layout) {
  layout.add("user", DG_GROUP_PROBABILITIES, list_tuple_labels("user", model.user_tuples));
  layout.add("system", DG_GROUP_PROBABILITIES, list_tuple_labels("system", model.system_tuples));
  Labels labels;
  for (const Domain domain : task_domains) {
    for (const Slot slot : schemas[domain].belief_slots) {
      labels.push_back(format_text("belief:{}/{}", schemas[domain].name, get_act_name(domain, slot)));
    }
  }
  layout.add("belief", DG_GROUP_PROBABILITIES, std::exchange(labels, {}));
  for (const Domain domain : database_order) labels.push_back(format_text("booked:{}", schemas[domain].name));
  layout.add("booked", DG_GROUP_PROBABILITIES, std::exchange(labels, {}));
  for (const Domain domain : database_order) {
    using Bins = std::array<std::string_view, match_bin_count>;
    const Bins bins =
        domain == Domain::train ? Bins{"0", "1-2", "3-5", "6-10", "11-40", "41+"} : Bins{"0", "1", "2", "3", "4", "5+"};
    const std::string name = format_text("matches:{}", schemas[domain].name);
    for (const std::string_view bin : bins) labels.push_back(format_text("{}={}", name, bin));
    layout.add(name, DG_GROUP_CATEGORIES, std::exchange(labels, {}));
  }
  layout.add("terminated", DG_GROUP_PROBABILITIES, {"terminated"});
}

void add_value_groups(const Task& task, Layout& layout) {
  for (const Domain domain : task_domains) {
    for (const ChannelSlot& slot : task.channel->get_belief_slots(domain)) {
      const std::string name = format_slot_name(domain, slot.slot);
      Labels labels{name + "=none"};
      for (const Value value : slot.values) labels.push_back(name + '=' + task.model->values.get_text(value));
      Group& group = layout.add(name, DG_GROUP_VALUES, labels);
      group.slot = task.slot_indexes[domain][slot.slot];
      group.none_entry = group.first;
      group.dontcare_entry = group.first + 1;
    }
  }
}

// In the order of add_state_groups. The kind of a turn's entry is its intent.
std::vector<dg_entry_role> list_entry_roles(const Task& task, std::size_t width) {
  std::vector<dg_entry_role> roles;
  const auto add_role = [&](dg_entry_source source, std::size_t kind, Domain domain, Slot slot = Slot::none) {
    roles.push_back({source, static_cast<std::int32_t>(kind), task.slot_indexes[domain][slot], get_subtask(domain)});
  };
  const auto add_tuples = [&](dg_entry_source source, const TupleVocabulary& tuples) {
    for (std::size_t index = 0; index < tuples.size(); ++index)
      add_role(source, std::to_underlying(tuples[index].intent), tuples[index].domain, tuples[index].slot);
  };
  add_tuples(DG_ENTRY_USER_TURN, task.model->user_tuples);
  add_tuples(DG_ENTRY_SYSTEM_TURN, task.model->system_tuples);
  constexpr std::size_t belief_kind = match_bin_count;
  constexpr std::size_t booked_kind = belief_kind + 1;
  for (const Domain domain : task_domains) {
    for (const Slot slot : schemas[domain].belief_slots) add_role(DG_ENTRY_STATE, belief_kind, domain, slot);
  }
  for (const Domain domain : database_order) add_role(DG_ENTRY_STATE, booked_kind, domain);
  for (const Domain domain : database_order) {
    for (std::size_t bin = 0; bin < match_bin_count; ++bin) add_role(DG_ENTRY_STATE, bin, domain);
  }
  roles.resize(width, {DG_ENTRY_STATE, 0, DG_NONE, DG_NONE});
  return roles;
}

// A composite action has the kind and the domain of its first tuple, and the slot too if that is its only one.
Action make_action(const Task& task, ActionSet indexes) {
  const TupleVocabulary& tuples = task.model->system_tuples;
  const Tuple& first = tuples[static_cast<std::size_t>(indexes.front())];
  Action action{.kind = std::string(get_intent_name(first.intent)), .subtask = get_subtask(first.domain)};
  if (indexes.size() == 1) action.slot = task.slot_indexes[first.domain][first.slot];
  for (const std::int32_t index : indexes) {
    action.name += (action.name.empty() ? "" : "+") + tuples.format_name(static_cast<std::size_t>(index));
  }
  return action;
}

}  // namespace

TaskSpec make_task_spec(std::string_view id, double error_rate, Task& task) {
  TaskSpec spec{.id = std::string(id),
                .version = 1,
                .max_turns = max_steps,
                .error_rate = error_rate,
                .failure_causes = {failure_names.begin(), failure_names.end()},
                .data_files = {task.data_path.string()},
                .data_visibility = DG_DATA_PUBLIC,
                .is_multi_binary = task.composite.size() == 0};
  add_slots(spec, task.slot_indexes);
  add_state_groups(*task.model, spec.observation);
  if (task.channel) {
    add_value_groups(task, spec.observation);
    static constexpr dg_belief_roles belief_roles{sizeof belief_roles, "", "", 0, true};
    spec.extensions.push_back({DG_EXTENSION_BELIEF_ROLES, &belief_roles});
  } else {
    spec.extensions.push_back({DG_EXTENSION_BELIEF_INPUT, nullptr});
  }
  task.entry_roles = list_entry_roles(task, spec.observation.width);
  task.entry_roles_extension = {sizeof(dg_entry_roles), task.entry_roles.data()};
  spec.extensions.push_back({DG_EXTENSION_ENTRY_ROLES, &task.entry_roles_extension});
  if (spec.is_multi_binary) {
    for (std::int32_t index = 0; std::cmp_less(index, system_tuple_count); ++index) {
      spec.actions.push_back(make_action(task, {&index, 1}));
    }
    return spec;
  }
  spec.extensions.push_back({DG_EXTENSION_ACTION_SETS, nullptr});
  spec.extensions.push_back({DG_EXTENSION_NEAREST_SETS, nullptr});
  for (std::size_t action = 0; action < task.composite.size(); ++action) {
    spec.actions.push_back(make_action(task, task.composite.get_members(action)));
  }
  return spec;
}

}  // namespace dialgym::multiwoz
