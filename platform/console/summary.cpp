#include "summary.hpp"

#include "console.hpp"

namespace dialgym::host {
namespace {

std::string format_score(std::string_view name, double mean, const std::optional<Interval>& interval,
                         bool is_percentage) {
  const auto format_value = [&](double value) {
    return is_percentage ? format_text("{:.1f}%", 100 * value) : format_text("{:.2f}", value);
  };
  return format_text(
      "{:8} {:>7}{}\n", name, format_value(mean),
      interval ? format_text("   95% interval {} to {}", format_value(interval->low), format_value(interval->high))
               : "");
}

// A duration of 0 is unknown.
std::string format_dialogue_count(std::size_t count, double seconds) {
  return seconds == 0 ? format_text("{} dialogues", count) : format_text("{} dialogues in {:.2f} s", count, seconds);
}

}  // namespace

std::string format_options(const OptionList& options) {
  std::string text;
  for (const auto& [key, value] : options) {
    text += format_text("{}{}={}", text.empty() ? "" : ", ", key, format_option_value(value));
  }
  return escape_control_characters(text);
}

std::string format_summary(const RunResult& result, Split split) {
  const auto& [identity, train, test] = result;
  std::string text;
  const auto add_line = [&](const std::string& line) { text += escape_control_characters(line) + '\n'; };
  add_line(format_text("{}, encoder {}, policy {}, seed {}", identity.task.id,
                       identity.encoder.value_or(PluginIdentity{}).id, identity.policy.value_or(PluginIdentity{}).id,
                       identity.config.seed));
  if (identity.changed_options && !identity.changed_options->empty()) {
    add_line("options  " + format_options(*identity.changed_options));
  }
  if (train.counts.dialogues != 0)
    add_line("trained  " + format_dialogue_count(train.counts.dialogues, train.log.seconds));
  for (const auto& [task, count] : train.task_dialogues) add_line(format_text("         {} of {}", count, task));
  if (identity.pretraining_dialogues != 0) {
    add_line(identity.pretraining_dialogues
                 ? format_text("declared {} dialogues of pretraining", *identity.pretraining_dialogues)
                 : "A plugin reads a file and declares no pretraining budget, so reports will not rank this run.");
  }
  add_line((split == Split::test ? "tested   " : "validated on ") +
           format_dialogue_count(test.counts.dialogues, test.seconds));
  text += format_score("success", test.means.success, test.intervals.success, true);
  text += format_score("reward", test.means.reward, test.intervals.reward, false);
  text += format_score("turns", test.means.turns, test.intervals.turns, false);
  std::string metrics;
  for (const auto& [name, mean] : test.metrics) {
    if (mean) metrics += format_text("{}{} {:.3f}", metrics.empty() ? "" : ", ", name, *mean);
  }
  if (!metrics.empty()) add_line("metrics  " + metrics);
  std::string failures;
  for (const auto& [cause, count] : test.failures) {
    failures += format_text("{}{} {}", failures.empty() ? "" : ", ", count, cause);
  }
  add_line(format_text("failed   {}", failures.empty() ? "none" : failures));
  if (test.counts.masked_actions != 0) {
    add_line(format_text("wasted   {} turns on {}", test.counts.masked_actions,
                         test.has_own_acts ? "invalid acts or masked actions" : "actions that the mask forbade"));
  }
  if (test.has_own_acts)
    add_line("This system chose its own acts or tracked its own belief, so reports rank it in a separate table.");
  if (identity.leaks_hidden_state) {
    add_line("Hidden state reached this system, so these scores cannot be compared with others.");
  }
  return text;
}

}  // namespace dialgym::host
