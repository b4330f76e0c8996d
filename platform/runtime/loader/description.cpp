#include "description.hpp"

#include <array>
#include <ranges>

#include <nlohmann/json.hpp>

#include "options.hpp"

namespace dialgym::host {
namespace {

std::string describe_values(const Option& option) {
  switch (option.type) {
    case DG_OPTION_FLAG:
      return "true|false";
    case DG_OPTION_INTEGER:
      return format_text("{:.0f} to {:.0f}", option.minimum, option.maximum);
    case DG_OPTION_REAL:
      return format_text("{} to {}", option.minimum, option.maximum);
    case DG_OPTION_FILE:
      return "file";
    default:
      return option.choices.empty() ? "text" : option.choices;
  }
}

Json make_index_or_null(std::int32_t index) { return index == DG_NONE ? Json() : Json(index); }

Json describe_structure(const TaskSpec& task) {
  constexpr std::array kinds{"values", "categories", "subset", "probabilities", "reals"};
  Json structure{
      {"groups", Json::array()}, {"slots", Json::array()}, {"actions", Json::array()}, {"subtasks", task.subtasks}};
  for (const Group& group : task.observation.groups) {
    structure["groups"].push_back({{"name", group.name},
                                   {"kind", kinds.at(static_cast<std::size_t>(group.kind))},
                                   {"first", group.first},
                                   {"count", group.count},
                                   {"slot", make_index_or_null(group.slot)},
                                   {"none_entry", make_index_or_null(group.none_entry)},
                                   {"dontcare_entry", make_index_or_null(group.dontcare_entry)}});
  }
  for (const Slot& slot : task.slots) {
    structure["slots"].push_back(
        {{"name", slot.name}, {"subtask", make_index_or_null(slot.subtask)}, {"is_constraint", slot.is_constraint}});
  }
  for (const Action& action : task.actions) {
    structure["actions"].push_back({{"name", action.name},
                                    {"kind", action.kind},
                                    {"slot", make_index_or_null(action.slot)},
                                    {"subtask", make_index_or_null(action.subtask)}});
  }
  return structure;
}

}  // namespace

Json describe(const Plugin& plugin) {
  const dg_plugin& about = plugin.descriptor();
  Json json{{"kind", get_kind_name(about.kind)}, {"id", about.id},           {"version", about.version},
            {"summary", about.summary},          {"options", Json::array()}, {"presets", Json::array()}};
  if (about.kind == DG_PLUGIN_POLICY) json["default_encoder"] = plugin.default_encoder();
  for (const Option& option : get_option_schema(plugin)) {
    json["options"].push_back({{"key", format_text("{}.{}", get_option_scope(plugin), option.name)},
                               {"default", option.default_value},
                               {"values", describe_values(option)},
                               {"help", option.help}});
  }
  for (const dg_preset& preset : std::span(about.presets, about.preset_count)) {
    json["presets"].push_back({{"name", preset.name}, {"help", preset.help}, {"settings", preset.settings}});
  }
  return json;
}

Json describe(const TaskSpec& task) {
  return {{"id", task.id},
          {"version", task.version},
          {"max_turns", task.max_turns},
          {"error_rate", task.error_rate},
          {"observation_width", task.observation.width},
          {"observation_labels", task.observation.labels},
          {"action_names", task.actions | std::views::transform(&Action::name) | std::ranges::to<std::vector>()},
          {"multi_binary", task.is_multi_binary},
          {"failure_causes", task.failure_causes},
          {"structure", describe_structure(task)}};
}

}  // namespace dialgym::host
