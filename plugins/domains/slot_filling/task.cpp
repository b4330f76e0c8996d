#include "slot_filling/task.hpp"

#include <dialgym/abi/belief_roles.h>
#include <dialgym/abi/offer_flags.h>
#include <dialgym/error.hpp>

#include "slot_filling/dialogue.hpp"

namespace dialgym::slot_filling {

Task::Task(const TaskSource& source, bool leak_true_acts)
    : setting(source.setting),
      domain(source.data),
      goals(domain, source.data.rows_source),
      channel(domain.vocabulary, setting.error_rate, setting.nbest_model),
      layout(domain),
      task_spec{.id = source.id,
                .version = 1,
                .max_turns = max_turns,
                .error_rate = setting.error_rate,
                .leaks_hidden_state = leak_true_acts,
                .observation = layout.observation(),
                .failure_causes = {failure_names.begin(), failure_names.end()},
                .data_files = source.data.files,
                .data_visibility = source.data.is_public || source.fingerprint ? DG_DATA_PUBLIC : DG_DATA_UNDECLARED} {
  if (source.fingerprint && source.fingerprint != domain.fingerprint) {
    throw BadInput(
        "{} and {} are not the benchmark's data, which {} requires; run `dialgym data get pydial`, or use them "
        "as a domain of your own, under the name of their files",
        source.data.rules_source, source.data.rows_source, source.id);
  }
  static constexpr dg_offer_flags offer_flags{sizeof offer_flags, "offerHappened", "lastActionInformNone"};
  task_spec.extensions.push_back({DG_EXTENSION_OFFER_FLAGS, &offer_flags});
  static constexpr dg_belief_roles belief_roles{sizeof belief_roles, "name", "requested", max_inform_slots, true};
  task_spec.extensions.push_back({DG_EXTENSION_BELIEF_ROLES, &belief_roles});
  for (const SummaryAction action : layout.actions()) task_spec.actions.push_back(layout.describe_action(action));
  for (const SlotVocabulary& slot : domain.vocabulary.slots) {
    task_spec.slots.push_back({slot.name(), DG_NONE, slot.is_constraint()});
  }
}

void Task::write_clean_targets(Script script, std::span<float> targets) const {
  Tracker clean_tracker(domain);
  Dialogue(*this).write_clean_targets(script, targets, clean_tracker,
                                      [&](std::span<float> row) { layout.write_observation(clean_tracker, row); });
}

std::string Task::transcript(Script script, bool reveal_hidden) const {
  return Dialogue(*this).make_transcript(script, reveal_hidden);
}

void Task::query_database(std::span<const dg_field> constraints, dg_row_sink rows) const {
  const std::vector<SlotVocabulary>& slots = domain.vocabulary.slots;
  std::vector<Item> items, indexed_items;
  for (const auto [name, text] : constraints) {
    if (name == nullptr || text == nullptr) throw BadInput("a constraint of a query needs a name and a value");
    const SlotId slot = parse_slot(name, domain.vocabulary);
    const auto value =
        slots[slot].find_typed(text).or_else([&] { return slots[slot].find_typed(trim_whitespace(text)); });
    if (value) items.emplace_back(slot, *value);
    if (value && domain.is_constraint(slot)) indexed_items.push_back(items.back());
  }
  if (items.size() < constraints.size()) return;  // An unknown value matches no row.

  std::array<dg_field, max_slots> fields{};
  domain.database.any_match(indexed_items, [&](Row row) {
    if (!domain.database.matches(row, items)) return false;
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      const Value value = domain.database.cell(row, static_cast<SlotId>(slot));
      fields[slot] = {slots[slot].name().c_str(), slots[slot].text(value).c_str()};
    }
    return !rows.add(rows.context, fields.data(), slots.size());
  });
}

}  // namespace dialgym::slot_filling
