// The tasks of Casanueva et al. 2017, "A benchmarking environment for reinforcement learning based task oriented
// dialogue management", on any domain in PyDial's format.
#include <dialgym/domain.hpp>

#include "slot_filling/dialogue.hpp"
#include "slot_filling/text.hpp"

namespace dialgym::slot_filling {
namespace {

constexpr double default_error_rate = -1;

TaskSource apply_options(TaskSource source, const Settings& settings) {
  const double error_rate = settings.real("error_rate");
  if (error_rate == default_error_rate) return source;
  if (error_rate < 0) throw BadInput("task.error_rate is {}; expected 0 to 1, or -1 for the setting's own", error_rate);
  source.setting.error_rate = error_rate;
  return source;
}

struct ExportedTask : Task {
  static std::vector<TaskEntry> list(const DataFolders& data) { return list_tasks(data); }

  ExportedTask(std::string_view id, const Settings& settings, const DataFolders& data)
      : Task(apply_options(find_task(id, data), settings), settings.flag("leak_true_acts")) {}

  void clean_targets(Script script, Rows<float> targets) const {
    write_clean_targets(script, {targets.data_handle(), targets.size()});
  }
};

Plugin plugin() {
  return add_text<ExportedTask, Dialogue, Text>(domain<ExportedTask, Dialogue>({
      .id = "slot-filling",
      .version = "1",
      .summary = "The PyDial benchmark: find a venue for a simulated user, through a noisy channel.",
      .options =
          {
              Option::real("error_rate", default_error_rate, default_error_rate, 1,
                           "The share of user acts that are misheard; -1 keeps the setting's own."),
              Option::flag("leak_true_acts", false,
                           "Track the user's true act after the noisy one. Such results are never ranked."),
          },
  }));
}

}  // namespace
}  // namespace dialgym::slot_filling

DIALGYM_EXPORT(dialgym::slot_filling::plugin())
