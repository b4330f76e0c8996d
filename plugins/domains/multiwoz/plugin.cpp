// MultiWOZ 2.1 (Budzianowski et al. 2018; Eric et al. 2020) at the level of dialogue acts, after ConvLab-3 (Zhu et al.
// 2023).
#include <dialgym/abi/nearest_sets.h>
#include <dialgym/dialogue_metrics.hpp>
#include <dialgym/domain.hpp>

#include "multiwoz/environment.hpp"
#include "multiwoz/text.hpp"

namespace dialgym::multiwoz {
namespace {

TaskOptions read_task_options(const Settings& options) {
  return {.composite_count = options.text("action_space") == "composite" ? options.count("composite_actions") : 0,
          .has_masks = options.flag("masks"),
          .adds_booking_reference = options.flag("booking_reference"),
          .rewards_user_completion = options.text("reward") == "user",
          .error_rate = options.real("error_rate")};
}

struct ExportedTask : Task {
  static std::vector<TaskEntry> list(const DataFolders& data) { return list_tasks(data); }

  ExportedTask(std::string_view id, const Settings& values, const DataFolders& data)
      : Task(id, read_task_options(values), data) {}

  void clean_targets(Script script, Rows<float> targets) const {
    write_clean_targets(*this, script, {targets.data_handle(), targets.size()});
  }
  std::string transcript(Script script, bool reveal_hidden) const {
    return make_transcript(*this, script, reveal_hidden);
  }
  void query_database(std::span<const dg_field> constraints, dg_row_sink rows) const {
    query_rows(*this, constraints, rows);
  }
  const dg_corpus& corpus(bool held_out) const { return token_corpus.get_split(held_out); }
  dg_budget default_budget() const { return {.train = 10'000, .test = 1000}; }
};

constexpr dg_nearest_sets_functions nearest_sets_functions{
    sizeof nearest_sets_functions, [](const dg_task* task, dg_script script, std::uint8_t* flags, dg_error* error) {
      using Abi = detail::DomainAbi<ExportedTask, Environment>;
      return detail::guarded(error, [&] { write_nearest_sets(Abi::of(task).task, Abi::of(script), flags); });
    }};

Plugin make_plugin() {
  Plugin plugin = add_dialogue_metrics<ExportedTask, Environment>(domain<ExportedTask, Environment>({
      .id = "multiwoz",
      .version = "1",
      .summary = "Find and book up to three of seven services in Cambridge, with a set of acts at each turn.",
      .options = {Option::choice("action_space", "multi_binary", "multi_binary|composite",
                                 "Any set of the 208 acts, or one of the corpus's most frequent system turns."),
                  Option::integer("composite_actions", 200, 50, 2000, "The number of those turns."),
                  Option::flag("masks", true,
                               "Without masks every action is allowed, and is executed as in ConvLab-3."),
                  Option::flag("booking_reference", false,
                               "A book action also informs the reference, as in ConvLab-3 with any seed but 0."),
                  Option::choice("reward", "evaluator", "evaluator|user",
                                 "Reward strict success, or the user's own view that its goal is complete."),
                  Option::real("error_rate", task_error_rate, task_error_rate, 1,
                               "For multiwoz/noisy: the share of user turns that are misheard; -1 for 0.3.")},
  }));
  plugin.extensions.push_back({DG_EXTENSION_NEAREST_SETS, &nearest_sets_functions});
  return plugin;
}

Plugin make_text_plugin() { return add_text<ExportedTask, Environment, Text>(make_plugin()); }

}  // namespace
}  // namespace dialgym::multiwoz

DIALGYM_EXPORT(dialgym::multiwoz::make_text_plugin())
